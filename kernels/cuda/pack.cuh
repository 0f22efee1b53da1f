#ifndef SB_CUDA_PACK_CUH
#define SB_CUDA_PACK_CUH

/* A pack is a few neighbouring elements that one instruction loads or stores. Its address must be a
 * multiple of the size of the whole pack. */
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
