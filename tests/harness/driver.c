/* Compiled by driver.py, once as libcuda and once as NVML. GPU n has a UUID of bytes 0xa0 + n. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) ((int)(sizeof array / sizeof *array))
typedef unsigned long long Bytes;

int starts; /* Tests read it. */

#if IS_CUDA
enum { NOT_INITIALIZED = 3, INVALID_DEVICE = 101 };
static const int visible[] = {VISIBLE};

int cuInit(unsigned flags) { return starts++, 0; }

int cuDeviceGet(int *device, int ordinal) {
    if (!starts) return NOT_INITIALIZED;
    if (ordinal < 0 || ordinal >= COUNT(visible)) return INVALID_DEVICE;
    return *device = ordinal, 0;
}

int cuDeviceGetUuid_v2(char *uuid, int device) { return memset(uuid, 0xa0 + visible[device], 16), 0; }

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active) {
    return *flags = 0, *is_active = HAS_CONTEXT, 0;
}
#else
enum { UNINITIALIZED = 1, NOT_FOUND = 6, INSUFFICIENT_SIZE = 7 };
typedef struct {
    Bytes used, total;
    int is_mig, count;
    struct { long long pid, bytes; } processes[8];
} Gpu;
typedef struct { Bytes total, free, used; } Memory;
typedef struct { unsigned version; Bytes total, reserved, free, used; } Memory2;
typedef struct { unsigned pid; Bytes used; unsigned gpu_instance, compute_instance; } Process;
static Gpu gpus[] = {GPUS};
static int users;

int nvmlInitWithFlags(unsigned flags) { return starts++, users++, 0; }
int nvmlShutdown(void) { return users ? users--, 0 : UNINITIALIZED; }
int nvmlDeviceGetCount_v2(unsigned *count) { return *count = COUNT(gpus), users ? 0 : UNINITIALIZED; }

int nvmlDeviceGetHandleByUUID(const char *uuid, Gpu **handle) {
    if (!users) return UNINITIALIZED;
    for (int n = 0; n < COUNT(gpus); n++) {
        char own[64];
        unsigned pair = 0x101 * (0xa0 + n);
        sprintf(own, "%s-%x%x-%x-%x-%x-%x%x%x", gpus[n].is_mig ? "MIG" : "GPU",
                pair, pair, pair, pair, pair, pair, pair, pair);
        if (!strcmp(uuid, own)) return *handle = &gpus[n], 0;
    }
    return NOT_FOUND;
}

int nvmlDeviceGetMemoryInfo(Gpu *gpu, Memory *memory) {
    return *memory = (Memory){gpu->total, gpu->total - gpu->used - RESERVED, gpu->used + RESERVED}, 0;
}

#if !IS_OLD
int nvmlDeviceGetMemoryInfo_v2(Gpu *gpu, Memory2 *memory) {
    Bytes free = gpu->total - gpu->used - RESERVED;
    return *memory = (Memory2){memory->version, gpu->total, RESERVED, free, gpu->used}, 0;
}
#endif

int nvmlDeviceGetComputeRunningProcesses_v3(Gpu *gpu, unsigned *count, Process *processes) {
    int has_room = *count >= gpu->count;
    *count = gpu->count;
    for (int n = 0; has_room && n < gpu->count; n++) {
        long long pid = gpu->processes[n].pid;
        processes[n] = (Process){pid < 0 ? getpid() : pid, gpu->processes[n].bytes, -1, -1};
    }
    return has_room ? 0 : INSUFFICIENT_SIZE;
}
#endif
