// Lets frames pass through Mesa's drm-shim. It is preloaded, and stands in for the OpenCL loader too.
//
// On AMD, commands reach the driver, and each frame's submissions are reported. The other drivers
// cannot wait on their shims, so there a command ends at once.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/ioctl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

enum { AMDGPU_CS = 0x44, QUEUE_CONTEXT = 0x1090 };

// Every parameter below fits a word, and a callee ignores words that are left over.
typedef intptr_t word;
#define WORDS word a, word b, word c, word d, word e, word f, word g, word h, word i, word j
#define NEXT(name) ((word(*)())dlsym(RTLD_NEXT, name))
#define REAL NEXT(__func__)(a, b, c, d, e, f, g, h, i, j)

static atomic_int launches, flushes, submissions;

static bool is_amd(void) { return !strcmp(getenv("RUSTICL_ENABLE"), "radeonsi"); }

// The shims export no fences. This one is ready at once.
int drmSyncobjExportSyncFile(int device, uint32_t handle, int *fence) {
    *fence = eventfd(1, 0);
    return 0;
}

word ioctl(WORDS) {
    submissions += is_amd() && _IOC_NR(b) == AMDGPU_CS;
    return REAL;
}

static word end_at_once(word queue, word event) {
    word context;
    NEXT("clGetCommandQueueInfo")(queue, (word)QUEUE_CONTEXT, sizeof context, &context, NULL);
    *(word *)event = NEXT("clCreateUserEvent")(context, NULL);
    return NEXT("clSetUserEventStatus")(*(word *)event, 0);
}

// Every frame here is a first one, and waits for its set-up. Only what follows that is counted.
static word after_set_up(word status) {
    flushes = submissions = 0;
    return status;
}

word clWaitForEvents(WORDS) { return after_set_up(REAL); }
word clEnqueueWriteBuffer(WORDS) { return after_set_up(is_amd() ? REAL : end_at_once(a, i)); }
word clEnqueueUnmapMemObject(WORDS) { return is_amd() ? REAL : end_at_once(a, f); }

word clEnqueueMapBuffer(WORDS) {
    if (is_amd()) return REAL;
    *(int32_t *)j = end_at_once(a, i);
    return (word)calloc(f, 1);
}

word clEnqueueNDRangeKernel(WORDS) {
    launches++;
    return is_amd() ? REAL : end_at_once(a, i);
}

word clFlush(WORDS) {
    flushes++;
    return REAL;
}

word clFinish(WORDS) {
    const word status = REAL;
    if (launches && is_amd()) {
        fprintf(stderr, "a frame of %d launches in %d parts took %d submissions\n", launches, flushes + 1, submissions);
    }
    launches = 0;
    return after_set_up(status);
}
