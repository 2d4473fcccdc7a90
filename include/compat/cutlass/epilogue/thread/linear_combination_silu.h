#include <cutlass/epilogue/thread/linear_combination.h>
