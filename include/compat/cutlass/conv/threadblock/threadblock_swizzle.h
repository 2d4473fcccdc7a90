#include <cutlass/conv/convolution.h>
