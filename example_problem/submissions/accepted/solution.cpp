#include <cstdlib>
#include <iostream>

int main() {
    long long a, b;
    std::cin >> a >> b;
    std::cout << (a + b) * (std::abs(a - b) + 1) / 2 << '\n';
}
