#include <kukri/choice/gpus/h100.inc>
#include <kukri/choice/gpus/h200.inc>
