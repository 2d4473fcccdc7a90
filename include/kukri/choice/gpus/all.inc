#include <kukri/choice/gpus/h100.inc>
