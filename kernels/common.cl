// What all kernels have in common.

// Every kernel takes PROOF last, and all its work-items end at PROVE, so none may return early.
// That counts the groups that ran to their end: see src/gpu/proof.rs.
#define PROOF global uint *finished_groups, int counter
#define PROVE count_group(finished_groups + counter)
INLINE void count_group(global uint *count) {
    // A CPU runs a group's work-items in order.
    if (!ON_CPU) barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == get_local_size(0) - 1 && get_local_id(1) == get_local_size(1) - 1) {
        uint stripe = (uint)(get_group_id(0) + get_group_id(1)) % PROOF_STRIPES;
        atomic_add(count + stripe * PROOF_COUNTERS, 1u);
    }
}

#define UNROLLED _Pragma("unroll")
#define NOT_UNROLLED _Pragma("unroll 1")

// The bound of a loop that Mesa would unroll until it spills. It ignores pragmas, but cannot know
// that every launch has two dimensions.
#if ON_MESA
#define ROLLED(bound) ((bound) + (int)get_work_dim() - 2)
#else
#define ROLLED(bound) (bound)
#endif

// The `Type` at any address in `space`, to read or to assign. On a CPU this is one instruction,
// where PoCL's vload and vstore go piece by piece.
#define UNALIGNED(space, Type, address) \
    (((space struct __attribute__((packed)) { Type value; } *)(address))->value)

// Work-item (x, y) makes one pixel. On a CPU, work-item (0, y) makes all of row y
// in a loop, from which the compiler lifts what the row shares, and which it may vectorise.
#if ON_CPU
#define FOR_COLUMNS(x, count) for (int x = 0; x < (count); x++)
#else
#define FOR_COLUMNS(x, count) for (int x = get_global_id(0); x < (count); x = INT_MAX)
#endif
