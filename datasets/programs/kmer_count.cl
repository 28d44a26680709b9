// Counts the canonical 8-mers of a genome that is packed two bits a base. A k-mer
// and its reverse complement count as one, under the lesser code.
#define K 8
#define MASK ((1u << 2 * K) - 1)

__kernel void kmer_count(__global const uint *genome, __global uint *counts)
{
    int word = get_global_id(0);
    ulong bases = upsample(genome[word + 1], genome[word]);
    uint forward = 0, reverse = 0;
    for (int i = 0; i < 16 + K - 1; i++, bases >>= 2) {
        uint base = bases & 3;
        forward = (forward << 2 | base) & MASK;
        reverse = reverse >> 2 | (3 - base) << 2 * (K - 1);
        if (i >= K - 1)
            atomic_inc(counts + min(forward, reverse));
    }
}
