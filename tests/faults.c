// An OpenCL loader that passes every call on to the real one, until it is told to fail.
//
// A file in the folder $FAULTS, named after a function, holds how it is to fail and how many calls
// succeed first:
//   once N    one call, after which the file is removed
//   next N    the same, but counting from the first fault of any kind
//   always N  every call, for as long as the file is there
//   hang N    every call waits for as long as the file is there
// These names stand for faults other than an error code:
//   dead_kernel     a kernel ends with an error
//   skipped_launch  a kernel never runs, and all reports success
//   short_launch    the same for its last row of work-groups, or its last group
//   wrong_input     some bytes of an upload change
// With $DISCRETE set, the device claims to have memory of its own; with $NOT_POCL, the platform has
// another name. Each call that waits for the device or submits to it adds its name to the file $WAITS, and
// so does the making of a profiling queue.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OUT_OF_RESOURCES = -5, PLATFORM_NAME = 0x902, HOST_UNIFIED_MEMORY = 0x1035, EXECUTION_STATUS = 0x11d3, PROFILING = 2 };

static bool has_failed;

static bool fails(const char *name, int *calls) {
    char path[4096], how[16];
    int spared;
    snprintf(path, sizeof path, "%s/%s", getenv("FAULTS"), name);
    FILE *file = fopen(path, "r");
    if (!file) return false;
    const bool is_whole = fscanf(file, "%15s %d", how, &spared) == 2;
    fclose(file);
    if (!is_whole || (!strcmp(how, "next") && !has_failed) || (*calls)++ < spared) return false;
    if (!strcmp(how, "hang")) {
        while (access(path, F_OK) == 0) usleep(10000);
        return false;
    }
    if (strcmp(how, "always")) {
        *calls = 0;
        unlink(path);
    }
    return has_failed = true;
}

static void log_wait(const char *name, uint32_t third) {
    const bool waits = !strcmp(name, "clFinish") || !strcmp(name, "clWaitForEvents") || !strcmp(name, "clFlush") ||
                       (third & PROFILING && !strcmp(name, "clCreateCommandQueue")) ||
                       (third && (strstr(name, "ReadBuffer") || strstr(name, "WriteBuffer") || strstr(name, "MapBuffer")));
    FILE *file = waits && getenv("WAITS") ? fopen(getenv("WAITS"), "a") : NULL;
    if (!file) return;
    fprintf(file, "%s\n", name);
    fclose(file);
}

// Every parameter of these functions fits a word, and the calling conventions let a callee ignore
// words that are left over. So one signature serves them all.
typedef intptr_t word;
#define WORDS word a, word b, word c, word d, word e, word f, word g, word h, word i, word j
#define REAL(name) \
    (log_wait(name, (uint32_t)c), ((word(*)(WORDS))dlsym(RTLD_NEXT, name))(a, b, c, d, e, f, g, h, i, j))

#define RETURNS_STATUS(name)                                          \
    word name(WORDS) {                                                \
        static int calls;                                             \
        return fails(#name, &calls) ? OUT_OF_RESOURCES : REAL(#name); \
    }

#define RETURNS_OBJECT(name, status)                   \
    word name(WORDS) {                                 \
        static int calls;                              \
        if (!fails(#name, &calls)) return REAL(#name); \
        *(int32_t *)status = OUT_OF_RESOURCES;         \
        return 0;                                      \
    }

RETURNS_STATUS(clGetPlatformIDs)
RETURNS_STATUS(clGetDeviceIDs)
RETURNS_OBJECT(clCreateContext, f)
RETURNS_OBJECT(clCreateCommandQueue, d)
RETURNS_OBJECT(clCreateProgramWithSource, e)
RETURNS_OBJECT(clCreateProgramWithBinary, g)
RETURNS_STATUS(clBuildProgram)
RETURNS_STATUS(clCreateKernelsInProgram)
RETURNS_STATUS(clGetKernelInfo)
RETURNS_STATUS(clGetKernelWorkGroupInfo)
RETURNS_OBJECT(clCreateBuffer, e)
RETURNS_STATUS(clSetKernelArg)
RETURNS_STATUS(clEnqueueReadBuffer)
RETURNS_STATUS(clEnqueueWriteBuffer)
RETURNS_STATUS(clEnqueueCopyBuffer)
RETURNS_OBJECT(clEnqueueMapBuffer, j)
RETURNS_STATUS(clWaitForEvents)
RETURNS_STATUS(clFlush)
RETURNS_STATUS(clFinish)
RETURNS_STATUS(clGetEventProfilingInfo)

word clGetPlatformInfo(WORDS) {
    const word status = REAL("clGetPlatformInfo");
    if ((uint32_t)b == PLATFORM_NAME && d && getenv("NOT_POCL")) *(char *)d = '_';
    return status;
}

word clGetDeviceInfo(WORDS) {
    static int calls;
    if (fails("clGetDeviceInfo", &calls)) return OUT_OF_RESOURCES;
    const word status = REAL("clGetDeviceInfo");
    if ((uint32_t)b == HOST_UNIFIED_MEMORY && d && getenv("DISCRETE")) *(uint32_t *)d = false;
    return status;
}

word clGetEventInfo(WORDS) {
    static int calls, kernels;
    if (fails("clGetEventInfo", &calls)) return OUT_OF_RESOURCES;
    const word status = REAL("clGetEventInfo");
    if ((uint32_t)b == EXECUTION_STATUS && d && fails("dead_kernel", &kernels)) *(int32_t *)d = OUT_OF_RESOURCES;
    return status;
}

word clEnqueueNDRangeKernel(WORDS) {
    static int calls, skips, cuts;
    if (fails("clEnqueueNDRangeKernel", &calls)) return OUT_OF_RESOURCES;
    const size_t *group = (size_t *)f;
    size_t items[2] = {((size_t *)e)[0], ((size_t *)e)[1]};
    const int axis = items[1] > group[1];
    if (fails("skipped_launch", &skips)) items[axis] = 0;
    if (fails("short_launch", &cuts)) items[axis] -= group[axis];
    e = (word)items;
    if (items[axis] > 0) return REAL("clEnqueueNDRangeKernel");
    b = c = 0, d = i;
    return REAL("clEnqueueMarkerWithWaitList");
}

word clEnqueueUnmapMemObject(WORDS) {
    static int calls, uploads;
    if (fails("clEnqueueUnmapMemObject", &calls)) return OUT_OF_RESOURCES;
    if (fails("wrong_input", &uploads)) memset((void *)c, 255, 64);
    return REAL("clEnqueueUnmapMemObject");
}
