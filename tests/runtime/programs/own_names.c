/* A library with a variable and a function that are named like two of libc's, and its caller. */
int exchange(void);

#ifdef LIBRARY
double *send;
long recv(long first, long second, long third, long fourth);

long recv(long first, long second, long third, long fourth)
{
    return first + second + third + (fourth >> 32);
}

int exchange(void)
{
    static double halo = 1;
    send = &halo;
    return (int)(*send + (double)recv(1, 2, 3, 4L << 32));
}
#else
int main(void)
{
    return exchange() != 11;
}
#endif
