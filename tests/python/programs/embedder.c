/* A program with an interpreter inside. */
#include <Python.h>

__attribute__((noinline)) static int run_script(const char *script)
{
    return PyRun_SimpleString(script) != 0;
}

int main(void)
{
    Py_Initialize();
    int failed = run_script("def inside():\n"
                            "    for i in range(8_000_000): i * i\n"
                            "inside()\n");
    return Py_FinalizeEx() != 0 || failed;
}
