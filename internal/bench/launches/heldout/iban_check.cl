// The remainder by 97 of account numbers of 24 symbols, read from the fifth symbol on and round.
// A symbol from 10 to 35 stands for a letter, and counts as two digits.
kernel void iban_check(global const uchar *symbols, global uchar *remainders)
{
    size_t i = get_global_id(0);
    uint rest = 0;
    for (int k = 0; k < 24; k++) {
        uint symbol = symbols[24 * i + (k + 4) % 24];
        rest = (rest * (symbol < 10 ? 10 : 100) + symbol) % 97;
    }
    remainders[i] = rest;
}
