/* The C interface. Problems are given in their text form; see docs/reference.md. */
#ifndef HIPKILN_HIPKILN_H
#define HIPKILN_HIPKILN_H

/* NOLINTBEGIN(modernize-*): this header is C. */
#include <stddef.h>

#define HIPKILN_VERSION "0.3.0"
#define HIPKILN_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* What a call returns. hipkiln_last_error() explains any status but the first. */
enum hipkiln_status {
  HIPKILN_SUCCESS = 0,
  HIPKILN_INVALID = 1,   /* a bad problem, argument or setting */
  HIPKILN_BAD_INDEX = 2, /* a kernel met an index out of range */
  HIPKILN_MISS = 3,      /* compiling is off, and no cache holds the kernel */
  HIPKILN_COMPILE = 4,   /* the compiler is missing or failed */
  HIPKILN_DEVICE = 5     /* the device is missing or failed, or memory ran out */
};

typedef struct hipkiln_context hipkiln_context;
typedef struct hipkiln_plan hipkiln_plan;
typedef struct hipkiln_launch_status hipkiln_launch_status;

/* The version of the library that is loaded. */
HIPKILN_API const char* hipkiln_version(void);

/* `device` is "host", "gpu" or "gpu:1"; NULL takes a GPU if there is one. */
HIPKILN_API int hipkiln_open(const char* device, hipkiln_context** out);

/* `options` is a NULL-terminated list such as {"jit=off", "cache_dir=/tmp/k", NULL}. Each is a
 * HIPKILN_ variable's name in lower case, without the prefix, and overrides that variable. */
HIPKILN_API int hipkiln_open_with_options(const char* device, const char* const* options,
                                          hipkiln_context** out);

/* Makes a kernel's source (docs/kernels.md) an operator, ahead of any NAME.hip on the kernel path.
 * Defining a name again affects only later prepares. */
HIPKILN_API int hipkiln_define(hipkiln_context* context, const char* name, const char* source);

HIPKILN_API int hipkiln_prepare(hipkiln_context* context, const char* problem, hipkiln_plan** out);

/* The problem with its output filled in. The text lives as long as the plan. */
HIPKILN_API const char* hipkiln_plan_problem(const hipkiln_plan* plan);

/* Bytes of scratch that a launch needs from the caller, aligned to 16. It may hold junk. */
HIPKILN_API size_t hipkiln_workspace_size(const hipkiln_plan* plan);

/* Queues the work on `stream`. It never compiles, allocates, locks or waits. */
HIPKILN_API int hipkiln_launch(const hipkiln_plan* plan, void* const* tensors, size_t count,
                               void* workspace, void* stream);

/* Waits for `stream`, then polls. */
HIPKILN_API int hipkiln_check(hipkiln_context* context, void* stream);

/* Reports a bad index once, without waiting. */
HIPKILN_API int hipkiln_poll(hipkiln_context* context);

/* A status keeps the bad index of some launches, such as one request's, apart from all others. It
 * is cheap to make. Like a workspace, it must outlive those launches' work. */
HIPKILN_API int hipkiln_launch_status_create(hipkiln_context* context, hipkiln_launch_status** out);
HIPKILN_API int hipkiln_launch_with_status(const hipkiln_plan* plan, void* const* tensors,
                                           size_t count, void* workspace, void* stream,
                                           hipkiln_launch_status* status);
HIPKILN_API int hipkiln_launch_status_check(hipkiln_launch_status* status, void* stream);
HIPKILN_API int hipkiln_launch_status_poll(hipkiln_launch_status* status);
HIPKILN_API void hipkiln_launch_status_release(hipkiln_launch_status* status);

/* Any counter by its name, such as "compiles". */
HIPKILN_API int hipkiln_counter(hipkiln_context* context, const char* name, double* out);

/* "device" (such as "gpu:0"), "model", "target", "compiler" or "worker". The text lives as long as
 * the context. */
HIPKILN_API int hipkiln_property(hipkiln_context* context, const char* name, const char** out);

/* Sends what every context logs to `callback`, in place of stderr; NULL undoes that. It is called
 * on any thread, one call at a time, and must not use a context. `level` is "debug", "info", "warn"
 * or "error". When this returns, the callback that it replaced is not running. */
typedef void hipkiln_log_callback(const char* level, const char* message, void* user);
HIPKILN_API int hipkiln_set_log_callback(hipkiln_log_callback* callback, void* user);

HIPKILN_API void hipkiln_release(hipkiln_plan* plan);

/* The context stays alive until its last plan and status are released. */
HIPKILN_API void hipkiln_close(hipkiln_context* context);

/* The message of this thread's last failed call. */
HIPKILN_API const char* hipkiln_last_error(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
