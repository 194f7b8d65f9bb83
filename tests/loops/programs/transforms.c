/* FFTW's codelets, or with an argument OpenSSL's cipher of that name, for a second. */
#include "support/work.h"

#include <fftw3.h>
#include <openssl/evp.h>

#define SIZE 16384

static fftw_complex data[SIZE];

KEPT static void transform(void)
{
    fftw_plan plan = fftw_plan_dft_1d(SIZE, data, data, FFTW_FORWARD, FFTW_ESTIMATE);
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < 1)
        fftw_execute(plan);
}

KEPT static int encipher(const char *name)
{
    static const unsigned char key[64] = {1};
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    int length, works = EVP_EncryptInit(context, EVP_get_cipherbyname(name), key, key);
    while (works && seconds_on(CLOCK_THREAD_CPUTIME_ID) < 1)
        works = EVP_EncryptUpdate(context, (unsigned char *)data, &length, (unsigned char *)data,
                                  sizeof data);
    return !works;
}

int main(int count, char **words)
{
    if (count > 1)
        return encipher(words[1]);
    transform();
}
