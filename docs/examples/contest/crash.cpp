#include <cstdio>
#include <vector>

int main() {
    std::vector<int> numbers;
    double sum = 0;
    for (int i = 0; std::scanf("%d", &numbers[i]) == 1; i++) sum += numbers[i];
    std::printf("%.2f\n", sum / numbers.size());
}
