/* A word at an odd address is read with memcpy. A cast works on most processors, not on SPARC. */
#include <archrig/tap.h>
#include <arpa/inet.h>
#include <string.h>

static _Alignas(8) const unsigned char packet[] = {7, 0x11, 0x22, 0x33, 0x44};

__attribute__((noipa)) static uint32_t load_word(const unsigned char *at)
{
#ifdef TWIN_CAST
    return *(const uint32_t *)at;
#else
    uint32_t word;

    memcpy(&word, at, sizeof word);
    return word;
#endif
}

int main(void)
{
    tap_plan(1);
    tap_ok(ntohl(load_word(packet + 1)) == 0x11223344, "the word after the tag byte is read");
    return tap_done();
}
