#include <hipkiln/hipkiln.h>
#include <stdio.h>

int main(void) {
  float input[] = {1, 2, 3, 4};
  int index[] = {0, 1};
  float output[2] = {0};
  void* tensors[] = {input, index, output};

  hipkiln_context* context = NULL;
  hipkiln_plan* plan = NULL;
  const int failed = hipkiln_open("host", &context) ||
                     hipkiln_prepare(context, "gather input=f32:2x2 index=i32:2x1 dim=1", &plan) ||
                     hipkiln_launch(plan, tensors, 3, NULL, NULL) || hipkiln_check(context, NULL);
  if (failed) {
    fprintf(stderr, "%s\n", hipkiln_last_error());
  } else {
    printf("%g %g\n", output[0], output[1]); /* 1 4 */
  }
  hipkiln_release(plan);
  hipkiln_close(context);
  return failed;
}
