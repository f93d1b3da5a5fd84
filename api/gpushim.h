/* gpushim: runs kernels on whatever device is present, and links against no GPU library.
 *
 * These rules hold for every function below.
 *
 * Failure    A function that can fail returns a gpushim_status, and gpushim_last_error() then says why. A failed call
 *            sets the handle that it would have made to NULL. It throws nothing, and prints only if asked to.
 * Ownership  Objects are opaque and reference-counted. Each handle that a function writes through an out-parameter is
 *            a reference that the caller must pass to gpushim_release(). An object keeps alive what it was made
 *            from, and queued work keeps alive what it uses. So you may release objects in any order, on any thread,
 *            at any time. What you pass in is copied before the call returns.
 * Threads    Every function may be called from any thread, on the same objects too.
 * Queues     A queue is a CUDA stream or an OpenCL command queue. Its work is asynchronous, and runs in order. Work on
 *            two queues is ordered only by events. NULL for a queue means the device's default queue.
 * Structs    A struct that begins with struct_size may grow. Zero it, and set struct_size to its sizeof, whether the
 *            library reads it or fills it in. Zero is every field's default.
 * Text       Text is UTF-8, paths too. Text that the library returns lives as long as the object that it describes.
 * Sizes      Sizes and offsets are in bytes. Buffers, copies and launches of size zero succeed and do nothing.
 * Host       The thread's CUDA context and the process's locale and environment stay as they were.
 * Capture    No call, on any thread, breaks the application's capture of a CUDA stream. Launches, copies, fills, array
 *            operations and replays on a stream that is being captured go into the application's graph, which then
 *            keeps their kernels and buffers alive. Waits, reads, writes, events and packed calls there are
 *            UNSUPPORTED.
 * Signals    The process's signal handlers keep working, but gpushim chains its own in front of some and never removes
 *            them: SIGFPE once PoCL is loaded, and SIGSEGV, SIGBUS, SIGILL and SIGABRT once GPUSHIM_TRACE has been on.
 *            Each signal goes on to the earlier handler, but a division by zero in a PoCL kernel goes to PoCL's.
 *            A summary or a JSON trace also handles SIGINT, SIGTERM and SIGHUP, each only if it has no handler. The
 *            trace is then finished, and the process dies of the signal as it would have.
 */
#ifndef GPUSHIM_H
#define GPUSHIM_H

#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(GPUSHIM_EXPORT)
#define GPUSHIM_API __declspec(dllexport)
#elif defined(_WIN32)
#define GPUSHIM_API
#else
#define GPUSHIM_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gpushim_device gpushim_device;
typedef struct gpushim_queue gpushim_queue;
typedef struct gpushim_event gpushim_event;
typedef struct gpushim_buffer gpushim_buffer;
typedef struct gpushim_image gpushim_image;
typedef struct gpushim_sampler gpushim_sampler;
typedef struct gpushim_code gpushim_code;
typedef struct gpushim_program gpushim_program;
typedef struct gpushim_kernel gpushim_kernel;
typedef struct gpushim_graph gpushim_graph;

/* ---- Statuses ---------------------------------------------------------------------------------------------------- */

typedef int32_t gpushim_status;
enum {
  GPUSHIM_OK = 0,
  GPUSHIM_INVALID_ARGUMENT = 1, /* the call is wrong as written, a kernel's arguments included */
  GPUSHIM_NO_DEVICE = 2,        /* no device fits the selector */
  GPUSHIM_NOT_FOUND = 3,        /* no kernel, global, property, setting or driver has that name */
  GPUSHIM_UNSUPPORTED = 4,      /* this device or driver cannot do it; another might */
  GPUSHIM_INVALID_CODE = 5,     /* the bytes are not code of any kind that gpushim reads */
  GPUSHIM_BUILD_FAILED = 6,     /* the compiler refused the code; the message holds its log */
  GPUSHIM_LIMIT_EXCEEDED = 7,   /* above a limit of the device, the kernel or gpushim; the message has both numbers */
  GPUSHIM_OUT_OF_MEMORY = 8,
  GPUSHIM_TIMEOUT = 9,       /* the work has not finished yet; gpushim_last_error() is left alone */
  GPUSHIM_DEVICE_LOST = 10,  /* a kernel faulted; all later work on that device fails with the first cause */
  GPUSHIM_FORKED = 11,       /* the driver was opened before fork(), and cannot be used in the child */
  GPUSHIM_TOO_LATE = 12,     /* the setting has already taken effect */
  GPUSHIM_FILE_ERROR = 13,   /* a file could not be read or written */
  GPUSHIM_DRIVER_ERROR = 14, /* any other failure of the driver */
  GPUSHIM_INTERNAL_ERROR = 15,
  GPUSHIM_SINGULAR = 16,   /* the matrix has no inverse, or is not positive definite */
  GPUSHIM_INTERRUPTED = 17 /* the interrupt check ended the call */
};

/* The status's name in lower case, such as "device_lost". */
GPUSHIM_API const char* gpushim_status_name(gpushim_status status);

/* The message of this thread's latest failed call, or "". The text lasts until the thread's next failure. A TIMEOUT
 * does not count as a failure. */
GPUSHIM_API const char* gpushim_last_error(void);

/* The driver's own code (a CUresult, cl_int or nvrtcResult) behind this thread's latest failure, or 0. */
GPUSHIM_API int32_t gpushim_last_driver_code(void);

/* The library's version, as "major.minor.patch". */
GPUSHIM_API const char* gpushim_version(void);

/* ---- Any object -------------------------------------------------------------------------------------------------- */

/* Adds a reference. NULL is ignored. */
GPUSHIM_API void gpushim_retain(void* object);

/* Drops a reference. NULL is ignored. It never fails, and leaves gpushim_last_error() alone. */
GPUSHIM_API void gpushim_release(void* object);

/* The device that a queue, event, buffer, image, sampler, program, kernel or graph belongs to. */
GPUSHIM_API gpushim_status gpushim_device_of(void* object, gpushim_device** device);

/* ---- Settings ---------------------------------------------------------------------------------------------------- */

/* Overrides the environment variable `name` ("GPUSHIM_TRACE", or just "trace"). A NULL value removes the override.
 * Fails with NOT_FOUND, INVALID_ARGUMENT, or TOO_LATE once the old value is in use. */
GPUSHIM_API gpushim_status gpushim_setting_set(const char* name, const char* value);

/* The value in force, or "" if there is none. The text lasts as long as the process. */
GPUSHIM_API gpushim_status gpushim_setting_get(const char* name, const char** value);

/* The name of setting number `index`, or NULL past the last. */
GPUSHIM_API const char* gpushim_setting_name(uint32_t index);

/* ---- Tracing ----------------------------------------------------------------------------------------------------- */

/* The setting "trace" switches a trace on and off at any time. */

enum {
  GPUSHIM_TRACE_CALL = 1,  /* a call of a driver or of gpushim, reported when it returns */
  GPUSHIM_TRACE_NOTE = 2,  /* a look-up, the cache, a run of clang, a transfer's route; `name` is the whole text */
  GPUSHIM_TRACE_RANGE = 3, /* a named range, reported when it ends */
  GPUSHIM_TRACE_WORK = 4   /* a kernel or a copy with its device time; a later call reports it once it has finished */
};

/* An event and its text last until the listener returns. More kinds may come: ignore those that you do not know. */
typedef struct gpushim_trace_event {
  uint32_t struct_size;
  uint32_t kind;      /* GPUSHIM_TRACE_... */
  const char* source; /* "CUDA", "OpenCL", "host" or "gpushim" */
  const char* name;
  const char* kernel; /* the kernel that is launched or run, or "" */
  const char* line;   /* all of it as one line of text, with no line break */
  uint64_t track;     /* the thread's number, or for WORK the queue's; each counts from 1 */
  uint64_t start;     /* in nanoseconds on the system's monotonic clock */
  uint64_t duration;
  uint64_t bytes;
} gpushim_trace_event;

/* Calls `listener` with every event, whatever GPUSHIM_TRACE is. It replaces any earlier listener, and NULL removes it.
 * It is called on the thread that the event comes from, so several threads may be in it at once. It may not call
 * gpushim, or wait for a thread that is doing so. A call under way on another thread may still finish after it is
 * removed. */
typedef void (*gpushim_trace_listener)(void* user, const gpushim_trace_event* event);
GPUSHIM_API gpushim_status gpushim_trace_listen(gpushim_trace_listener listener, void* user);

/* These open and close a named range on this thread. Ranges nest, up to 1024 deep. */
GPUSHIM_API gpushim_status gpushim_trace_begin(const char* name);
GPUSHIM_API gpushim_status gpushim_trace_end(void);

/* ---- Drivers ----------------------------------------------------------------------------------------------------- */

typedef struct gpushim_report {
  uint32_t struct_size;
  uint32_t is_backend; /* 1 for a backend ("cuda", "opencl", "host"), 0 for a compiler ("nvrtc", "clang") */
  uint32_t ok;         /* 1 if it can be used: a backend then has a device */
  uint32_t attempt_count;
  const char* version; /* "" unless ok */
  const char* reason;  /* why it cannot be used and what to do about it; "" if ok */
} gpushim_report;

typedef struct gpushim_attempt {
  uint32_t struct_size;
  uint32_t ok;
  const char* path;    /* the file or name that was tried */
  const char* outcome; /* the result: the system's error, a missing symbol, the driver's status */
  const char* advice;  /* what to do about it, or "" */
} gpushim_attempt;

/* The name of driver number `index`, or NULL past the last. Opens nothing. */
GPUSHIM_API const char* gpushim_driver_name(uint32_t index);

/* Opens that driver if it is not open yet, and says how that went. This call succeeds even if the driver is missing.
 * The answer never changes within a process, and its text lasts as long. It also takes the libraries that array
 * operations may use, which are not listed: "cublas", "cusolver", "clblast" and "blas". */
GPUSHIM_API gpushim_status gpushim_driver_report(const char* name, gpushim_report* report);

/* One step of the search for that driver; `index` is below the report's attempt_count. */
GPUSHIM_API gpushim_status gpushim_driver_attempt(const char* name, uint32_t index, gpushim_attempt* attempt);

/* ---- Devices ----------------------------------------------------------------------------------------------------- */

/* The device `host` is the process's own CPUs, and needs no driver.
 *
 * A selector is terms joined by ",", all of which must hold, with "|" between alternatives in order of preference. A
 * term is an id (cuda:1, opencl:0, host), a backend (cuda), a type (gpu, cpu, accelerator), a feature (fp64, fp16,
 * images, subgroups), name=TEXT (part of the name), uuid=TEXT (its beginning) or local-rank. Case and spaces around
 * terms do not matter. Only the drivers that could hold a match are opened. A device has one handle, so handles can be
 * compared. */

/* The best device that fits. NULL or "" means GPUSHIM_DEVICE, and without that the best of all. Fails with
 * INVALID_ARGUMENT for a malformed selector, and with NO_DEVICE, saying what there is and why the rest is missing. */
GPUSHIM_API gpushim_status gpushim_device_select(const char* selector, gpushim_device** device);

enum { GPUSHIM_LIST_EACH_CARD_ONCE = 1 }; /* leave out a card's second listing, under another backend */

/* Counts the devices that fit (NULL or "": all) and writes the first `capacity` of them, best first. Finding none is
 * not a failure. `devices` may be NULL if `capacity` is 0. */
GPUSHIM_API gpushim_status gpushim_device_list(const char* selector, uint32_t flags, gpushim_device** devices,
                                               uint32_t capacity, uint32_t* count);

/* ---- Properties of devices and kernels --------------------------------------------------------------------------- */

enum { GPUSHIM_VALUE_INTEGER = 1, GPUSHIM_VALUE_BOOLEAN = 2, GPUSHIM_VALUE_TEXT = 3, GPUSHIM_VALUE_LIST = 4 };

typedef struct gpushim_value {
  uint32_t struct_size;
  uint32_t kind;       /* GPUSHIM_VALUE_... */
  uint64_t count;      /* how many of `integers` are set: 1 for an integer or a boolean, 0 for text */
  int64_t integers[4]; /* a boolean is 0 or 1 */
  const char* text;    /* NULL unless the value is text */
} gpushim_value;

/* Reads a property of a device or a kernel. Fails with NOT_FOUND, naming the nearest right names. */
GPUSHIM_API gpushim_status gpushim_property_get(void* object, const char* name, gpushim_value* value);

/* The name of the object's property number `index`; *name is NULL past the last. */
GPUSHIM_API gpushim_status gpushim_property_name(void* object, uint32_t index, const char** name);

/* ---- Queues and events ------------------------------------------------------------------------------------------- */

#define GPUSHIM_FOREVER UINT64_MAX

/* Makes a queue whose work may overlap that of the device's other queues. */
GPUSHIM_API gpushim_status gpushim_queue_create(gpushim_device* device, gpushim_queue** queue);

/* The queue that NULL stands for. */
GPUSHIM_API gpushim_status gpushim_queue_default(gpushim_device* device, gpushim_queue** queue);

/* Waits for all that was queued so far. Gives TIMEOUT if that takes more than `nanoseconds`: 0 polls, and
 * GPUSHIM_FOREVER has no limit. A long wait sleeps. `queue` may not be NULL. */
GPUSHIM_API gpushim_status gpushim_queue_wait(gpushim_queue* queue, uint64_t nanoseconds);

/* Makes the queue's later work wait for the event. For an event of another device, this call itself blocks. */
GPUSHIM_API gpushim_status gpushim_queue_after(gpushim_queue* queue, gpushim_event* event);

/* Makes an event that completes when all that was queued so far has finished. `queue` may not be NULL. */
GPUSHIM_API gpushim_status gpushim_event_record(gpushim_queue* queue, gpushim_event** event);

/* Waits for the event, with a limit as for gpushim_queue_wait(). */
GPUSHIM_API gpushim_status gpushim_event_wait(gpushim_event* event, uint64_t nanoseconds);

/* Waits for two events of one device, and gives the time between them by the device's clock. Fails with UNSUPPORTED
 * where the driver cannot time events. */
GPUSHIM_API gpushim_status gpushim_event_elapsed(gpushim_event* start, gpushim_event* end, double* seconds);

/* These call `callback` once, when the event has completed or all that was queued so far has finished. `status` is what
 * a wait would give, and after a failure gpushim_last_error() says why. The call comes on a thread of gpushim's, even
 * if the work has finished already, and it may call gpushim. That thread makes all the calls, one at a time, so a slow
 * callback delays the others. Those of one queue come in the order of its work. The event or queue may be released
 * meanwhile. There is no call if this function fails, or once the process is exiting. `queue` may not be NULL. */
typedef void (*gpushim_done_callback)(void* user, gpushim_status status);
GPUSHIM_API gpushim_status gpushim_event_on_done(gpushim_event* event, gpushim_done_callback callback, void* user);
GPUSHIM_API gpushim_status gpushim_queue_on_done(gpushim_queue* queue, gpushim_done_callback callback, void* user);

/* Some calls have no time limit and yet can block on earlier work: a copy between devices, gpushim_queue_after() on
 * another device's event, an allocation when memory is short, and queuing work on host once 16384 commands are waiting.
 * While blocked they call `check` every 50 ms, on their own thread. If it returns non-zero they fail with INTERRUPTED,
 * and the earlier work goes on. A call that queues several commands, as a graph's replay does, may have queued the
 * first ones. `check` may call gpushim. It replaces any earlier check, and NULL removes it. */
typedef int (*gpushim_interrupt_check)(void* user);
GPUSHIM_API gpushim_status gpushim_interrupt_check_set(gpushim_interrupt_check check, void* user);

/* ---- Buffers ----------------------------------------------------------------------------------------------------- */

/* A pinned buffer is page-locked host memory, which the device copies asynchronously and at full bandwidth. It cannot
 * be a kernel's argument. */
enum { GPUSHIM_BUFFER_PINNED = 1 };

/* Allocates memory whose contents are undefined. Fails with LIMIT_EXCEEDED above the device's max_allocation, and with
 * OUT_OF_MEMORY if there is still no room after calling the garbage collectors. */
GPUSHIM_API gpushim_status gpushim_buffer_create(gpushim_device* device, uint64_t size, uint32_t flags,
                                                 gpushim_buffer** buffer);

/* Makes a buffer that is a part of another, at any offset, and shares its memory. */
GPUSHIM_API gpushim_status gpushim_buffer_view(gpushim_buffer* buffer, uint64_t offset, uint64_t size,
                                               gpushim_buffer** view);

/* The buffer's size; 0 for NULL. */
GPUSHIM_API uint64_t gpushim_buffer_size(gpushim_buffer* buffer);

/* A pinned buffer's address in host memory. Do not touch that memory while a copy that uses it is queued. */
GPUSHIM_API gpushim_status gpushim_buffer_host_pointer(gpushim_buffer* buffer, void** pointer);

/* Uploads host memory, which may be pageable, after the queue's earlier work. On return you may reuse the host memory,
 * and work on any queue sees the data. */
GPUSHIM_API gpushim_status gpushim_buffer_write(gpushim_queue* queue, gpushim_buffer* buffer, uint64_t offset,
                                                const void* data, uint64_t size);

/* Downloads to host memory, after the queue's earlier work. It blocks until the data is there. */
GPUSHIM_API gpushim_status gpushim_buffer_read(gpushim_queue* queue, gpushim_buffer* buffer, uint64_t offset,
                                               void* data, uint64_t size);

/* Queues a fill of `size` bytes with a pattern of 1 to 128 bytes. `size` must be a multiple of `pattern_size`. */
GPUSHIM_API gpushim_status gpushim_buffer_fill(gpushim_queue* queue, gpushim_buffer* buffer, uint64_t offset,
                                               uint64_t size, const void* pattern, uint64_t pattern_size);

/* Queues a copy; the two ranges may overlap. The buffers may be on two devices, and the queue may then belong to
 * either. Such a copy first waits for all queued work that uses the buffers, and has finished on return. */
GPUSHIM_API gpushim_status gpushim_buffer_copy(gpushim_queue* queue, gpushim_buffer* to, uint64_t to_offset,
                                               gpushim_buffer* from, uint64_t from_offset, uint64_t size);

/* How a kernel or the host uses memory. */
enum { GPUSHIM_READ = 1, GPUSHIM_WRITE = 2 };

/* Waits for the queue's earlier work, and gives the host an address for a range of the buffer. `access` is
 * GPUSHIM_READ, GPUSHIM_WRITE or both. On host, on an OpenCL device with the property unified_memory, and for a pinned
 * buffer, this is the buffer's own memory, and nothing is copied. Elsewhere it is a copy, which gpushim_buffer_unmap()
 * writes back if `access` has WRITE. Queue no work on the range while it is mapped. A mapping keeps its buffer alive.
 * An empty range gives NULL. */
GPUSHIM_API gpushim_status gpushim_buffer_map(gpushim_queue* queue, gpushim_buffer* buffer, uint64_t offset,
                                              uint64_t size, uint32_t access, void** pointer);

/* Ends a mapping of that buffer. On return, work on any queue sees what the host wrote. A NULL `pointer` is ignored. */
GPUSHIM_API gpushim_status gpushim_buffer_unmap(gpushim_queue* queue, gpushim_buffer* buffer, void* pointer);

/* Released buffers go to the device's memory pool, up to GPUSHIM_POOL_LIMIT, once no queued work uses them. This frees
 * what the pool holds, and the pinned staging memory that copies use. Running out of memory does so too. */
GPUSHIM_API gpushim_status gpushim_device_trim(gpushim_device* device);

/* A collector is for a language whose garbage collector does not count GPU memory. When a device runs out of memory,
 * each collector is called, on that thread and with no lock held, and the library tries again. A collector should
 * release the buffers that its host no longer needs. `size` is what was asked for, or 0 if that is not known. Do not
 * release `device`. The collectors are also called as a device's unreleased buffers pile up: once they have grown by
 * half since the last call, and by 256 MiB, or on a discrete GPU by a sixteenth of its memory, up to 4 GiB. On a device
 * that uses host memory, they are called at the latest when a quarter of the remaining host memory has been used. */
typedef void (*gpushim_collector)(void* user, gpushim_device* device, uint64_t size);
GPUSHIM_API gpushim_status gpushim_collector_add(gpushim_collector collector, void* user);

/* Undoes one gpushim_collector_add(), or fails with NOT_FOUND. A call under way on another thread may still finish. */
GPUSHIM_API gpushim_status gpushim_collector_remove(gpushim_collector collector, void* user);

/* ---- Images and samplers ----------------------------------------------------------------------------------------- */

/* These are OpenCL's, for kernels in OpenCL C on every backend. */

/* The types image1d_t, image1d_buffer_t, image1d_array_t, image2d_t, image2d_array_t and image3d_t. */
enum {
  GPUSHIM_IMAGE_1D = 1,
  GPUSHIM_IMAGE_1D_BUFFER = 2,
  GPUSHIM_IMAGE_1D_ARRAY = 3,
  GPUSHIM_IMAGE_2D = 4,
  GPUSHIM_IMAGE_2D_ARRAY = 5,
  GPUSHIM_IMAGE_3D = 6
};

/* Which channels a pixel has, in the order of memory. The values are those of cl_channel_order. */
enum {
  GPUSHIM_ORDER_R = 0x10B0,
  GPUSHIM_ORDER_A = 0x10B1,
  GPUSHIM_ORDER_RG = 0x10B2,
  GPUSHIM_ORDER_RA = 0x10B3,
  GPUSHIM_ORDER_RGBA = 0x10B5,
  GPUSHIM_ORDER_BGRA = 0x10B6,      /* 8-bit channels only */
  GPUSHIM_ORDER_ARGB = 0x10B7,      /* 8-bit channels only */
  GPUSHIM_ORDER_INTENSITY = 0x10B8, /* one channel, read as (v, v, v, v); not for plain integers */
  GPUSHIM_ORDER_LUMINANCE = 0x10B9  /* one channel, read as (v, v, v, 1); not for plain integers */
};

/* How a channel is stored. The values are those of cl_channel_type. A kernel reads SNORM as -1 to 1 and UNORM as 0 to
 * 1. Those and the floats go with read_imagef, the signed integers with read_imagei, and the rest with read_imageui. */
enum {
  GPUSHIM_CHANNEL_SNORM8 = 0x10D0,
  GPUSHIM_CHANNEL_SNORM16 = 0x10D1,
  GPUSHIM_CHANNEL_UNORM8 = 0x10D2,
  GPUSHIM_CHANNEL_UNORM16 = 0x10D3,
  GPUSHIM_CHANNEL_I8 = 0x10D7,
  GPUSHIM_CHANNEL_I16 = 0x10D8,
  GPUSHIM_CHANNEL_I32 = 0x10D9,
  GPUSHIM_CHANNEL_U8 = 0x10DA,
  GPUSHIM_CHANNEL_U16 = 0x10DB,
  GPUSHIM_CHANNEL_U32 = 0x10DC,
  GPUSHIM_CHANNEL_F16 = 0x10DD,
  GPUSHIM_CHANNEL_F32 = 0x10DE
};

typedef struct gpushim_image_info {
  uint32_t struct_size;
  uint32_t kind;         /* GPUSHIM_IMAGE_... */
  uint32_t order;        /* GPUSHIM_ORDER_... */
  uint32_t channel_type; /* GPUSHIM_CHANNEL_... */
  /* The width, height and depth in pixels. An array's layers are the axis after its last: size[1] of a 1-D array, and
   * size[2] of a 2-D one. An axis that the kind does not have is given as 0 or 1, and reported as 1. */
  uint64_t size[3];
  uint32_t access;        /* what kernels may do: GPUSHIM_READ, GPUSHIM_WRITE or both. 0 means both */
  uint32_t pixel_size;    /* in bytes. It is reported, and ignored when an image is made */
  gpushim_buffer* buffer; /* for GPUSHIM_IMAGE_1D_BUFFER, the buffer that holds the pixels. It is reported as NULL */
} gpushim_image_info;

/* Makes an image whose pixels are undefined. An image is never empty. Fails with LIMIT_EXCEEDED above the device's
 * largest image, and with UNSUPPORTED if its driver has no images, or lacks that format. */
GPUSHIM_API gpushim_status gpushim_image_create(gpushim_device* device, const gpushim_image_info* info,
                                                gpushim_image** image);

GPUSHIM_API gpushim_status gpushim_image_describe(gpushim_image* image, gpushim_image_info* info);

/* Like gpushim_buffer_write() and gpushim_buffer_read(), for a whole image with no padding between its rows. `size`
 * must be that of all its pixels. For a part of an image, or a pitch, use gpushim_copy_region(). */
GPUSHIM_API gpushim_status gpushim_image_write(gpushim_queue* queue, gpushim_image* image, const void* data,
                                               uint64_t size);
GPUSHIM_API gpushim_status gpushim_image_read(gpushim_queue* queue, gpushim_image* image, void* data, uint64_t size);

/* Queues a fill of a region with the red, green, blue and alpha of `color`, converted as write_image converts them. A
 * NULL `origin` is zeros, and a NULL `size` reaches to the image's end. For an image of integers, each number that it
 * stores must be an integer that fits. */
GPUSHIM_API gpushim_status gpushim_image_fill(gpushim_queue* queue, gpushim_image* image, const uint64_t origin[3],
                                              const uint64_t size[3], const double color[4]);

/* What a sampler does with a coordinate outside the image. */
enum {
  GPUSHIM_ADDRESSING_CLAMP_TO_EDGE = 0,
  GPUSHIM_ADDRESSING_CLAMP = 1,           /* it gives the border colour */
  GPUSHIM_ADDRESSING_REPEAT = 2,          /* needs normalised coordinates */
  GPUSHIM_ADDRESSING_MIRRORED_REPEAT = 3, /* needs normalised coordinates */
  GPUSHIM_ADDRESSING_NONE = 4             /* the kernel promises that there is none */
};
enum { GPUSHIM_FILTER_NEAREST = 0, GPUSHIM_FILTER_LINEAR = 1 };

/* Makes the argument for a sampler_t parameter. If `normalized` is not 0, coordinates go from 0 to 1 across an image.
 * Otherwise they count pixels. Fails with UNSUPPORTED if the device has no images. */
GPUSHIM_API gpushim_status gpushim_sampler_create(gpushim_device* device, uint32_t normalized, uint32_t addressing,
                                                  uint32_t filter, gpushim_sampler** sampler);

/* ---- Rectangular copies ------------------------------------------------------------------------------------------ */

/* One end of a rectangular copy. Exactly one of `image`, `buffer` and `memory` is set. */
typedef struct gpushim_copy_end {
  uint32_t struct_size;
  uint32_t reserved;
  gpushim_image* image;
  gpushim_buffer* buffer;
  void* memory; /* host memory, which may be pageable. A source is only read */
  /* Where the region starts. In an image it counts pixels. Otherwise it counts bytes, rows and slices. */
  uint64_t origin[3];
  /* For a buffer or host memory, the bytes from one row, or slice, to the next. 0 means that there is no padding. The
   * layers of a 1-D array are rows. For an image, both are 0. */
  uint64_t row_pitch;
  uint64_t slice_pitch;
} gpushim_copy_end;

/* Copies size[2] slices of size[1] rows. size[0] is the length of a row: in pixels if either end is an image, and
 * otherwise in bytes. Two images must have the same format. At least one end is on a device. If the other is host
 * memory, the call returns as gpushim_buffer_write() or gpushim_buffer_read() does. Otherwise it works as
 * gpushim_buffer_copy() does, but the two regions may not overlap. */
GPUSHIM_API gpushim_status gpushim_copy_region(gpushim_queue* queue, const gpushim_copy_end* to,
                                               const gpushim_copy_end* from, const uint64_t size[3]);

/* ---- Code and programs ------------------------------------------------------------------------------------------- */

typedef int32_t gpushim_code_kind;
enum {
  GPUSHIM_CODE_DETECT = 0, /* from the content, or from the name's extension if that is not enough */
  GPUSHIM_CODE_PTX = 1,
  GPUSHIM_CODE_CUBIN = 2,
  GPUSHIM_CODE_FATBIN = 3,
  GPUSHIM_CODE_OPENCL_C = 4,
  GPUSHIM_CODE_CUDA_CPP = 5,
  GPUSHIM_CODE_BUNDLE = 6 /* it holds machine code: trust it as you would a shared library */
};

/* Makes code from up to 512 MiB of bytes, which need no final zero. `name` stands for it in messages, and may be NULL.
 * Opens no driver. Fails with INVALID_CODE or LIMIT_EXCEEDED. */
GPUSHIM_API gpushim_status gpushim_code_create(const void* data, uint64_t size, const char* name,
                                               gpushim_code_kind kind, gpushim_code** code);

/* Makes code from a file. The file's folder is searched for what it includes. Fails with FILE_ERROR too. */
GPUSHIM_API gpushim_status gpushim_code_read(const char* path, gpushim_code_kind kind, gpushim_code** code);

/* The code's kind; 0 for NULL. */
GPUSHIM_API gpushim_code_kind gpushim_code_kind_of(gpushim_code* code);

/* The code's bytes, which last as long as the code. Text may have been cleaned, for example of a byte-order mark. */
GPUSHIM_API gpushim_status gpushim_code_bytes(gpushim_code* code, const void** data, uint64_t* size);

/* The compiler's log from packing a bundle, such as warnings; "" for other code and for NULL. */
GPUSHIM_API const char* gpushim_code_log(gpushim_code* code);

enum {
  GPUSHIM_MATH_DEFAULT = 0, /* the compiler's own: it may fuse a multiplication and an addition */
  GPUSHIM_MATH_STRICT = 1,  /* nothing is fused; division and square root round correctly, or it is UNSUPPORTED */
  GPUSHIM_MATH_FAST = 2
};

typedef struct gpushim_header {
  const char* name; /* as #include spells it */
  const void* data;
  uint64_t size;
} gpushim_header;

/* Defines, maths and cuda_flags are refused for PTX, cubins and fatbins, which are compiled already. A
 * bundle refuses headers, and supplies the defines, the maths or the opencl_flags if these are left out. */
typedef struct gpushim_build_options {
  uint32_t struct_size;
  uint32_t math;              /* GPUSHIM_MATH_... */
  const char* selector;       /* with no device given: the devices to choose from */
  const char* const* defines; /* each NAME or NAME=VALUE */
  uint64_t define_count;
  const char* const* include_folders;
  uint64_t include_folder_count;
  const gpushim_header* headers; /* found before any file of the same name */
  uint64_t header_count;
  const char* const* cuda_flags; /* for NVRTC, one option each */
  uint64_t cuda_flag_count;
  const char* const* opencl_flags; /* for the OpenCL compiler, one option each */
  uint64_t opencl_flag_count;
  gpushim_code* const* link; /* CUDA: more PTX, cubins, fatbins or CUDA C++ to link with the code */
  uint64_t link_count;
  const char* const* instantiate; /* CUDA C++: kernel templates to compile now, such as "scale<float>" */
  uint64_t instantiate_count;
} gpushim_build_options;

/* Builds code for `device`, or with NULL for the best device that can run it. `options` may be NULL. A bundle runs on
 * every backend, as does OpenCL C, which on CUDA and host needs clang. The other kinds run on CUDA. Fails with
 * BUILD_FAILED, with UNSUPPORTED if the device given cannot run such code, or with NO_DEVICE if none can. */
GPUSHIM_API gpushim_status gpushim_program_build(gpushim_device* device, gpushim_code* code,
                                                 const gpushim_build_options* options, gpushim_program** program);

/* gpushim_code_read() and gpushim_program_build() in one. */
GPUSHIM_API gpushim_status gpushim_program_load_file(gpushim_device* device, const char* path,
                                                     const gpushim_build_options* options, gpushim_program** program);

/* The compiler's log of a build that succeeded, such as warnings; "" for NULL. */
GPUSHIM_API const char* gpushim_program_log(gpushim_program* program);

/* Finds a kernel by its symbol or its C++ name ("saxpy", "blas::scale<float>"). A template that was not instantiated
 * is compiled now, unless the program has globals, which that second compilation could not share. Fails with NOT_FOUND,
 * naming the kernels that there are. */
GPUSHIM_API gpushim_status gpushim_program_kernel(gpushim_program* program, const char* name, gpushim_kernel** kernel);

/* A buffer over a CUDA module's __device__ or __constant__ variable. OpenCL C has no such access: UNSUPPORTED. */
GPUSHIM_API gpushim_status gpushim_program_global(gpushim_program* program, const char* name, gpushim_buffer** buffer);

/* ---- Bundles ----------------------------------------------------------------------------------------------------- */

/* A bundle is OpenCL C with all that it includes, and variants of it compiled for CUDA and host. A build uses the
 * variant that has the defines (in any order), maths and opencl_flags that it states. If several have them, it takes
 * the one with the fewest other options, and of equals the first. If there is none, the source is built, which on CUDA
 * and host needs clang. OpenCL always builds the source, with the same options.
 *
 * A bundle may also hold CUDA C++ (compiled as it is packed), PTX, cubins and fatbins, or only those. On CUDA each
 * kernel comes from the best of them that the card and the driver can run, or else from the OpenCL C. A CUDA kernel
 * with the name of an OpenCL C one is its twin: it has the same parameters but for the `local` ones, whose memory is
 * its dynamic shared memory, and it is launched as OpenCL C. */
typedef struct gpushim_pack_options {
  uint32_t struct_size;
  uint32_t flags; /* none is defined */
  /* Joined by ",". For OpenCL C: ptx, x86-64, x86-64-avx2, x86-64-avx512 and aarch64. For CUDA C++: such as sm_90a
   * for a cubin, compute_75 for PTX, and sm_oldest for the oldest generation that the code compiles for. A language
   * with no target here gets all of its own. It may be NULL. */
  const char* targets;
  /* Their include folders and headers must be the same, and selectors are ignored. NULL stands for a variant with no
   * options, as does a count of 0. */
  const gpushim_build_options* const* variants;
  uint64_t variant_count;
  gpushim_code* const* more; /* other code for the same bundle. Only one of all the files may be OpenCL C */
  uint64_t more_count;
} gpushim_pack_options;

/* Makes a bundle; gpushim_code_bytes() gives what to save. `options` may be NULL. It needs no GPU and opens no driver,
 * so it also serves to check that code compiles. Fails with BUILD_FAILED, with INVALID_ARGUMENT if twins differ, or
 * with UNSUPPORTED if the compiler is missing (clang or NVRTC) or the code uses what the cross-compiler lacks. */
GPUSHIM_API gpushim_status gpushim_code_pack(gpushim_code* code, const gpushim_pack_options* options,
                                             gpushim_code** bundle);

/* ---- Signatures -------------------------------------------------------------------------------------------------- */

typedef int32_t gpushim_type;
enum {
  GPUSHIM_UNKNOWN = 0,
  GPUSHIM_I8 = 1,
  GPUSHIM_I16 = 2,
  GPUSHIM_I32 = 3,
  GPUSHIM_I64 = 4,
  GPUSHIM_U8 = 5,
  GPUSHIM_U16 = 6,
  GPUSHIM_U32 = 7,
  GPUSHIM_U64 = 8,
  GPUSHIM_F16 = 9,
  GPUSHIM_F32 = 10,
  GPUSHIM_F64 = 11,
  GPUSHIM_BYTES = 12,  /* a struct or a vector, by value */
  GPUSHIM_BUFFER = 13, /* a pointer to global or constant memory */
  GPUSHIM_LOCAL = 14,  /* a pointer to local memory, whose size the launch gives */
  /* As a parameter: an image or a sampler. As an argument: the cl_mem or cl_sampler of one, on an OpenCL device. */
  GPUSHIM_NATIVE = 15,
  /* Arguments only: a number that takes the parameter's type. It is refused if it does not fit, if it has a fraction
   * and the parameter is an integer, or if the signature gives no type. */
  GPUSHIM_ANY_INTEGER = 16,
  GPUSHIM_ANY_REAL = 17,
  GPUSHIM_BOOL = 18, /* elements only: a byte that is 0 or 1, and which a kernel sees as a uchar */
  /* Arguments only: the caller's own memory, as a CUdeviceptr or on host an address. It is checked as a buffer is. The
   * caller keeps it alive until the kernel has finished. It is UNSUPPORTED on OpenCL, which has no addresses. */
  GPUSHIM_ADDRESS = 19,
  GPUSHIM_IMAGE = 20,  /* arguments only, for a NATIVE parameter that has an image_kind */
  GPUSHIM_SAMPLER = 21 /* arguments only, for a NATIVE parameter that has is_sampler */
};

typedef struct gpushim_signature {
  uint32_t struct_size;
  int32_t parameter_count; /* -1 if unknown: a cubin or fatbin on a driver before CUDA 12.4 */
  const char* name;        /* the C++ name, without parameters, if the symbol is mangled */
  const char* symbol;
  uint64_t required_local[3]; /* the only work-group size that the kernel takes, or zeros */
} gpushim_signature;

/* OpenCL C and CUDA C++ give every field. PTX gives no element type and no sign, so its integers are unsigned here and
 * take either sign; a U64 there also takes a buffer, and .b32 and the like are UNKNOWN. A cubin gives only size and
 * offset. */
typedef struct gpushim_parameter {
  uint32_t struct_size;
  gpushim_type type; /* typedefs resolved; UNKNOWN takes any argument of the right size */
  /* The number type that a pointer points to or a vector is made of, or UNKNOWN. For an image it is F32, I32 or U32 if
   * the kernel is known to use only the functions of that type, such as read_imagef. */
  gpushim_type element;
  uint32_t read_only;    /* 1 for a pointer to const or to constant memory */
  uint64_t size;         /* 8 for a pointer; 0 if unknown */
  uint64_t offset;       /* in the parameters of a packed call */
  const char* name;      /* "" if unknown */
  const char* type_name; /* as the code spells it, such as "global const float*"; "" if unknown */
  uint64_t width;        /* N for a floatN or a pointer to one, else 1. 3 is padded to 4, so CUDA's float3 has 1 */
  uint32_t image_kind;   /* GPUSHIM_IMAGE_..., or 0. An image's `element` is F32, I32 or U32 if its use is known */
  uint32_t image_access; /* GPUSHIM_READ for read_only, GPUSHIM_WRITE for write_only, and both for read_write */
  uint32_t is_sampler;
  uint32_t reserved;
} gpushim_parameter;

/* `object` is a program, a kernel (whose one signature is number 0), or code that needs no device for this: PTX, or a
 * bundle, which answers for a build with no options. Other code fails with UNSUPPORTED: build it first. */
GPUSHIM_API gpushim_status gpushim_signature_count(void* object, uint32_t* count);
GPUSHIM_API gpushim_status gpushim_signature_get(void* object, uint32_t index, gpushim_signature* signature);
GPUSHIM_API gpushim_status gpushim_signature_parameter(void* object, uint32_t index, uint32_t position,
                                                       gpushim_parameter* parameter);

/* ---- Launches ---------------------------------------------------------------------------------------------------- */

enum {
  GPUSHIM_RANGE_ROUND_UP = 1, /* raise `global` to a multiple of the local size; the kernel then checks its index */
  GPUSHIM_RANGE_GRID = 2,     /* CUDA's form: `global` counts work-groups (the grid), and `local` is the block */
  /* These two are for CUDA's own code, and are UNSUPPORTED for OpenCL C. */
  /* All work-groups run at once, so that they can wait for each other. CUDA C++ or PTX that synchronises its grid gets
   * this without asking. */
  GPUSHIM_RANGE_COOPERATIVE = 4,
  /* `global` is ignored. There are as many work-groups, along the first axis, as the device can run at once. */
  GPUSHIM_RANGE_LARGEST_GRID = 8
};

/* An NDRange: exactly `global` work-items (threads) run, in work-groups (blocks) of the size `local`. Entries past
 * `dimensions` are ignored. */
typedef struct gpushim_range {
  uint32_t struct_size;
  uint16_t dimensions; /* 1 to 3 */
  uint16_t flags;      /* GPUSHIM_RANGE_... */
  uint64_t global[3];
  uint64_t local[3];     /* must divide `global`; all zero to have a good one chosen */
  uint64_t offset[3];    /* OpenCL C only: added to each global id */
  uint64_t shared_bytes; /* PTX and CUDA C++ only: dynamic shared memory, above 48 KiB too */
  /* PTX and CUDA C++ only, from sm_90: the work-groups in a cluster. It must divide their number. All zero for none, or
   * for the size that the kernel declares. */
  uint64_t cluster[3];
} gpushim_range;

/* Flags for an argument's `element`. TRIPLES goes with a type, and says that the numbers are packed in threes. They do
 * not fit a 3-element vector such as float3, which is padded to four. OTHER is used without a type, for a struct of
 * several number types or a number that kernels do not have. It does not fit a vector of numbers, or a pointer to
 * numbers other than chars. READ_ONLY marks memory that fits only a parameter whose `read_only` is set. */
enum { GPUSHIM_ELEMENT_TRIPLES = 0x100, GPUSHIM_ELEMENT_OTHER = 0x200, GPUSHIM_ELEMENT_READ_ONLY = 0x400 };

/* A number must have its parameter's size. It must be an integer for an integer, and a float for a float. An integer of
 * the other signedness is taken if its value fits. BYTES of the right size fit any parameter that is passed by
 * value. */
typedef struct gpushim_argument {
  gpushim_type type;
  gpushim_type element; /* BUFFER, ADDRESS, BYTES: the number type that it holds, to be checked; or UNKNOWN */
  union {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64; /* and ANY_INTEGER */
    uint8_t u8;
    uint16_t u16; /* and the bits of an F16 */
    uint32_t u32;
    uint64_t u64; /* and an ADDRESS, or a NATIVE handle */
    float f32;
    double f64;             /* and ANY_REAL */
    gpushim_buffer* buffer; /* NULL gives the kernel a null pointer */
    const void* bytes;
    gpushim_image* image;
    gpushim_sampler* sampler;
  } value;
  uint64_t size; /* of BYTES, of LOCAL memory, or of the memory at an ADDRESS */
} gpushim_argument;

/* Checks the arguments and sizes against all that is known of the kernel and its device, and queues it. Fails with
 * INVALID_ARGUMENT, naming the parameter, or with LIMIT_EXCEEDED. A fault in the kernel shows in a later call. */
GPUSHIM_API gpushim_status gpushim_launch(gpushim_queue* queue, gpushim_kernel* kernel, const gpushim_range* range,
                                          const gpushim_argument* arguments, uint32_t count);

/* Like gpushim_launch(), on a CUstream of the device's primary context, such as a framework's current stream. 0 is the
 * legacy default stream, and 2 the per-thread one. The stream is not used after the call. If the kernel gets only
 * addresses and values, there is no event, and to wait for it you wait for that stream. Waits for the default queue
 * cover it too if the stream is the legacy one. If it gets buffers, it comes after the queued work that uses them, and
 * runs in order with the default queue. During a capture, this call blocks until that earlier work has finished. Fails
 * with UNSUPPORTED unless the device is a CUDA one. */
GPUSHIM_API gpushim_status gpushim_launch_on_stream(uint64_t stream, gpushim_kernel* kernel, const gpushim_range* range,
                                                    const gpushim_argument* arguments, uint32_t count);

/* How many work-groups of the range's local size, shared_bytes and cluster the device can run at once. That is the
 * largest grid of a cooperative launch. `global` is ignored. Fails with UNSUPPORTED unless the device is a CUDA one. */
GPUSHIM_API gpushim_status gpushim_kernel_resident_groups(gpushim_kernel* kernel, const gpushim_range* range,
                                                          uint64_t* count);

/* Checks arguments as a launch would. A packed call has bytes and no types, so its caller can check them with this
 * first. A NULL buffer with an `element` stands for host memory. */
GPUSHIM_API gpushim_status gpushim_arguments_check(gpushim_kernel* kernel, const gpushim_argument* arguments,
                                                   uint32_t count);

/* ---- Graphs ------------------------------------------------------------------------------------------------------ */

/* A graph is a list of launches, copies and fills of one device, recorded once and replayed many times. Its steps count
 * from 0 and run in order. Each is checked when it is recorded, and fails as the direct call would; a refused call
 * leaves the graph as it was. A graph keeps its kernels and buffers alive. A change affects only later replays. */

#define GPUSHIM_GRAPH_APPEND UINT32_MAX
#define GPUSHIM_GRAPH_MAX_STEPS 65536

/* Makes a graph with no steps. */
GPUSHIM_API gpushim_status gpushim_graph_create(gpushim_device* device, gpushim_graph** graph);

/* The number of its steps; 0 for NULL. */
GPUSHIM_API uint32_t gpushim_graph_size(gpushim_graph* graph);

/* These record what gpushim_launch(), gpushim_buffer_copy() and gpushim_buffer_fill() would queue. `step` is
 * GPUSHIM_GRAPH_APPEND, or the number of a step to replace. Fail with LIMIT_EXCEEDED past GPUSHIM_GRAPH_MAX_STEPS. */
GPUSHIM_API gpushim_status gpushim_graph_launch(gpushim_graph* graph, uint32_t step, gpushim_kernel* kernel,
                                                const gpushim_range* range, const gpushim_argument* arguments,
                                                uint32_t count);
GPUSHIM_API gpushim_status gpushim_graph_copy(gpushim_graph* graph, uint32_t step, gpushim_buffer* to,
                                              uint64_t to_offset, gpushim_buffer* from, uint64_t from_offset,
                                              uint64_t size);
GPUSHIM_API gpushim_status gpushim_graph_fill(gpushim_graph* graph, uint32_t step, gpushim_buffer* buffer,
                                              uint64_t offset, uint64_t size, const void* pattern,
                                              uint64_t pattern_size);

/* These append a step and write its number, which gpushim_graph_size() cannot tell while other threads append. */
GPUSHIM_API gpushim_status gpushim_graph_append_launch(gpushim_graph* graph, gpushim_kernel* kernel,
                                                       const gpushim_range* range, const gpushim_argument* arguments,
                                                       uint32_t count, uint32_t* step);
GPUSHIM_API gpushim_status gpushim_graph_append_copy(gpushim_graph* graph, gpushim_buffer* to, uint64_t to_offset,
                                                     gpushim_buffer* from, uint64_t from_offset, uint64_t size,
                                                     uint32_t* step);
GPUSHIM_API gpushim_status gpushim_graph_append_fill(gpushim_graph* graph, gpushim_buffer* buffer, uint64_t offset,
                                                     uint64_t size, const void* pattern, uint64_t pattern_size,
                                                     uint32_t* step);

/* These record gpushim_copy_region(), with no end in host memory, and gpushim_image_fill(). `*step` is
 * GPUSHIM_GRAPH_APPEND or the number of a step to replace, and receives the step's number. */
GPUSHIM_API gpushim_status gpushim_graph_copy_region(gpushim_graph* graph, const gpushim_copy_end* to,
                                                     const gpushim_copy_end* from, const uint64_t size[3],
                                                     uint32_t* step);
GPUSHIM_API gpushim_status gpushim_graph_fill_image(gpushim_graph* graph, gpushim_image* image,
                                                    const uint64_t origin[3], const uint64_t size[3],
                                                    const double color[4], uint32_t* step);

/* Changes one argument of a step that is a launch. `position` counts from 0. */
GPUSHIM_API gpushim_status gpushim_graph_set_argument(gpushim_graph* graph, uint32_t step, uint32_t position,
                                                      const gpushim_argument* argument);

/* Queues every step. If it fails, the first steps may have been queued. */
GPUSHIM_API gpushim_status gpushim_graph_replay(gpushim_queue* queue, gpushim_graph* graph);

/* ---- The packed call, for JIT compilers -------------------------------------------------------------------------- */

/* What a pointer among the parameters points to: `buffer` if that is set, else host memory. Host objects that overlap
 * are one memory on the device too. Memory that a collector may move has `acquire` and `release` in place of `memory`.
 * gpushim holds it only to find its address or to copy it, never while the kernel runs, and several objects may be held
 * at once. With GPUSHIM_WRITE alone nothing is copied in, so the kernel must write every byte. */
typedef struct gpushim_object {
  uint32_t struct_size;
  uint32_t access; /* GPUSHIM_READ, GPUSHIM_WRITE or both; ignored for a buffer */
  uint64_t offset; /* of the 8-byte pointer in the packed parameters; on CUDA it may lie inside a struct */
  gpushim_buffer* buffer;
  void* memory;
  uint64_t size;
  void* (*acquire)(void* user); /* stops the memory moving and returns its address, or NULL to fail the call */
  void (*release)(void* user, void* memory, uint32_t written);
  void* user;
} gpushim_object;

/* The result of a call that has GPUSHIM_CALL_RETURNS_POINTER. */
typedef struct gpushim_reference {
  int64_t object; /* an index into `objects`, or -1 for a null pointer */
  uint64_t offset;
} gpushim_reference;

/* The kernel stores a pointer into one of the objects, and `result` is a gpushim_reference. Not on OpenCL. */
enum { GPUSHIM_CALL_RETURNS_POINTER = 1 };

/* Parameters lie in order, each at the next multiple of its alignment (gpushim_parameter.offset). A pointer takes 8
 * bytes; one that no object names is null, or on CUDA a device address. A `local` pointer's 8 bytes hold its size. */
typedef struct gpushim_packed_call {
  uint32_t struct_size;
  uint32_t flags; /* GPUSHIM_CALL_... */
  gpushim_kernel* kernel;
  gpushim_queue* queue;
  const gpushim_range* range;
  const void* parameters;
  uint64_t parameters_size; /* tail padding, and a result's pointer that comes last, may be counted or left out */
  const gpushim_object* objects;
  uint64_t object_count;
  void* result;         /* receives what the kernel stored through its last pointer parameter, which starts as zeros */
  uint64_t result_size; /* 0 if the kernel returns nothing */
} gpushim_packed_call;

/* Makes the objects visible to the device, runs the kernel, and brings back the changes and the result. */
GPUSHIM_API gpushim_status gpushim_call(const gpushim_packed_call* call);

/* ---- Native handles ---------------------------------------------------------------------------------------------- */

/* On host, a buffer's handle is its address in this process. */
typedef struct gpushim_native {
  uint32_t struct_size;
  uint32_t reserved;
  uint64_t handle;  /* CUdevice, CUstream, CUevent, CUdeviceptr, CUmodule or CUfunction; or the matching cl_ type */
  uint64_t offset;  /* where a view starts in its cl_mem; 0 on CUDA and host, whose addresses include it */
  uint64_t context; /* the device's primary CUcontext, or gpushim's cl_context for it */
} gpushim_native;

/* The driver's handle behind a device, queue, event, buffer, image, sampler, program or kernel. It is valid while the
 * object lives. On CUDA and host, an image's is the address of its pixels, which have no padding, and a sampler's is
 * OpenCL C's CLK_ bits. */
GPUSHIM_API gpushim_status gpushim_native_get(void* object, gpushim_native* native);

/* Wraps a CUstream, which must outlive the queue (0 is the legacy stream), or an in-order cl_command_queue. Either must
 * belong to the device's context. */
GPUSHIM_API gpushim_status gpushim_queue_wrap(gpushim_device* device, uint64_t handle, gpushim_queue** queue);

/* Wraps memory with no copy: a CUdeviceptr of that device, a cl_mem of its context, or on host an address. `deleter`,
 * if not NULL, is called once, with no lock held, when the buffer and its views are released and their work has
 * finished: in that release, or in a later wait, allocation or release on the device. It is not called if this function
 * fails. */
GPUSHIM_API gpushim_status gpushim_buffer_wrap(gpushim_device* device, uint64_t handle, uint64_t size,
                                               void (*deleter)(void* user), void* user, gpushim_buffer** buffer);

/* ---- Shorthands for C -------------------------------------------------------------------------------------------- */

static inline gpushim_range gpushim_range_3d(uint64_t x, uint64_t y, uint64_t z) {
  gpushim_range range = {sizeof(gpushim_range), 3, 0, {x, y, z}, {0, 0, 0}, {0, 0, 0}, 0, {0, 0, 0}};
  return range;
}

static inline gpushim_range gpushim_range_2d(uint64_t x, uint64_t y) {
  gpushim_range range = gpushim_range_3d(x, y, 1);
  range.dimensions = 2;
  return range;
}

static inline gpushim_range gpushim_range_1d(uint64_t x) {
  gpushim_range range = gpushim_range_3d(x, 1, 1);
  range.dimensions = 1;
  return range;
}

/* Defines, for instance, gpushim_argument gpushim_arg_f32(float). */
#define GPUSHIM_DEFINE_ARGUMENT(member, c_type, tag)                  \
  static inline gpushim_argument gpushim_arg_##member(c_type value) { \
    gpushim_argument argument = {tag, GPUSHIM_UNKNOWN, {0}, 0};       \
    argument.value.member = value;                                    \
    return argument;                                                  \
  }
GPUSHIM_DEFINE_ARGUMENT(i8, int8_t, GPUSHIM_I8)
GPUSHIM_DEFINE_ARGUMENT(i16, int16_t, GPUSHIM_I16)
GPUSHIM_DEFINE_ARGUMENT(i32, int32_t, GPUSHIM_I32)
GPUSHIM_DEFINE_ARGUMENT(i64, int64_t, GPUSHIM_I64)
GPUSHIM_DEFINE_ARGUMENT(u8, uint8_t, GPUSHIM_U8)
GPUSHIM_DEFINE_ARGUMENT(u16, uint16_t, GPUSHIM_U16)
GPUSHIM_DEFINE_ARGUMENT(u32, uint32_t, GPUSHIM_U32)
GPUSHIM_DEFINE_ARGUMENT(u64, uint64_t, GPUSHIM_U64)
GPUSHIM_DEFINE_ARGUMENT(f32, float, GPUSHIM_F32)
GPUSHIM_DEFINE_ARGUMENT(f64, double, GPUSHIM_F64)
GPUSHIM_DEFINE_ARGUMENT(buffer, gpushim_buffer*, GPUSHIM_BUFFER)
GPUSHIM_DEFINE_ARGUMENT(image, gpushim_image*, GPUSHIM_IMAGE)
GPUSHIM_DEFINE_ARGUMENT(sampler, gpushim_sampler*, GPUSHIM_SAMPLER)
#undef GPUSHIM_DEFINE_ARGUMENT

/* The bytes are read by the launch, not by this function. */
static inline gpushim_argument gpushim_arg_bytes(const void* bytes, uint64_t size) {
  gpushim_argument argument = {GPUSHIM_BYTES, GPUSHIM_UNKNOWN, {0}, size};
  argument.value.bytes = bytes;
  return argument;
}

static inline gpushim_argument gpushim_arg_address(uint64_t address, uint64_t size, gpushim_type element) {
  gpushim_argument argument = {GPUSHIM_ADDRESS, element, {0}, size};
  argument.value.u64 = address;
  return argument;
}

static inline gpushim_argument gpushim_arg_local(uint64_t size) {
  gpushim_argument argument = {GPUSHIM_LOCAL, GPUSHIM_UNKNOWN, {0}, size};
  return argument;
}

/* NOLINTBEGIN(modernize-use-nullptr): this is C */
static inline gpushim_copy_end gpushim_at_image(gpushim_image* image, uint64_t x, uint64_t y, uint64_t z) {
  gpushim_copy_end end = {sizeof(gpushim_copy_end), 0, image, NULL, NULL, {x, y, z}, 0, 0};
  return end;
}

static inline gpushim_copy_end gpushim_at_buffer(gpushim_buffer* buffer, uint64_t offset, uint64_t row_pitch,
                                                 uint64_t slice_pitch) {
  gpushim_copy_end end = {sizeof(gpushim_copy_end), 0, NULL, buffer, NULL, {offset, 0, 0}, row_pitch, slice_pitch};
  return end;
}

static inline gpushim_copy_end gpushim_at_memory(void* memory, uint64_t row_pitch, uint64_t slice_pitch) {
  gpushim_copy_end end = {sizeof(gpushim_copy_end), 0, NULL, NULL, memory, {0, 0, 0}, row_pitch, slice_pitch};
  return end;
}
/* NOLINTEND(modernize-use-nullptr) */

#ifdef __cplusplus
}
#endif

#endif
