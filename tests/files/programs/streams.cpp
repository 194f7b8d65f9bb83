/* Writes and reads through C++ streams. */
#include <fstream>
#include <iostream>

static std::ofstream log_file("data.log");

int main()
{
    {
        std::ofstream out("data.txt");
        for (int i = 0; i < 20000; i++)
            out << i << ' ' << i * 0.5 << '\n';
        out << "the end" << std::endl;
    }
    std::ifstream in("data.txt");
    double sum = 0;
    for (double value = 0; in >> value;)
        sum += value;
    log_file << sum;
    std::cout << sum << '\n';
}
