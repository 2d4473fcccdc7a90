#include "product.cu"
