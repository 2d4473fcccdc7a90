#include <kukri.h>
#include <stdio.h>

int main(void) {
  static float values[2];
  kukri_gemm_args args = kukri_gemm_defaults();
  args.m = args.n = args.k = 1;
  args.a = args.b = (kukri_tensor){.data = values, .type = KUKRI_F32, .layout = KUKRI_ROW_MAJOR};
  args.d = (kukri_tensor){.data = values + 1, .type = KUKRI_F32, .layout = KUKRI_ROW_MAJOR};
  const kukri_status status = kukri_prepare(&args, NULL);
  printf("%s %d %s\n", kukri_version(), (int)status, kukri_last_error());
  return 0;
}
