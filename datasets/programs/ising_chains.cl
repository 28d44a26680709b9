// Metropolis sampling of independent Ising rings of 32 spins, each held in one
// word. A flip that raises the energy is accepted if a draw is under threshold.
uint xorshift(uint x)
{
    x ^= x << 13;
    x ^= x >> 17;
    return x ^ (x << 5);
}

__kernel void ising_chains(__global const uint *seeds, __global int *magnetisation,
                           int flips, uint threshold)
{
    uint random = seeds[get_global_id(0)] | 1;
    uint spins = random;
    int total = 0;
    for (int t = 0; t < flips; t++) {
        random = xorshift(random);
        uint site = 1u << (random & 31);
        uint unlike = ((spins ^ rotate(spins, 1u)) | (spins ^ rotate(spins, 31u))) & site;
        if (unlike != 0 || random < threshold)
            spins ^= site;
        total += 2 * (int)popcount(spins) - 32;
    }
    magnetisation[get_global_id(0)] = total;
}
