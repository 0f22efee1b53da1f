#ifndef SB_CUDA_PACK_CUH
#define SB_CUDA_PACK_CUH

/* Neighbouring elements that are loaded and stored by one instruction. Their address must be a
 * multiple of their size together. */
template <typename Element, int COUNT> struct alignas(sizeof(Element) * COUNT) sb_pack {
    Element at[COUNT];

    static __device__ __forceinline__ sb_pack load(const Element *from)
    {
        return *(const sb_pack *)from;
    }

    __device__ __forceinline__ void store(Element *to) const
    {
        *(sb_pack *)to = *this;
    }
};

#endif
