// Tries a range of XTEA keys on one known block, and keeps for each work-item the
// key whose cipher text agrees with the wanted one in the most bits.
uint2 encipher(uint2 v, const uint *key)
{
    uint sum = 0;
    for (int cycle = 0; cycle < 32; cycle++) {
        v.x += ((v.y << 4 ^ v.y >> 5) + v.y) ^ (sum + key[sum & 3]);
        sum += 0x9e3779b9;
        v.y += ((v.x << 4 ^ v.x >> 5) + v.x) ^ (sum + key[sum >> 11 & 3]);
    }
    return v;
}

__kernel void xtea_search(__global uint2 *nearest, uint2 plain, uint2 wanted, uint2 known, uint tries)
{
    uint key[4] = {known.x, known.y, get_global_id(0), 0};
    uint2 best = (uint2)(0, 65);
    for (uint attempt = 0; attempt < tries; attempt++) {
        key[3] = attempt;
        uint2 wrong = popcount(encipher(plain, key) ^ wanted);
        if (wrong.x + wrong.y < best.y)
            best = (uint2)(attempt, wrong.x + wrong.y);
    }
    nearest[get_global_id(0)] = best;
}
