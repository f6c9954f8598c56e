#include <stdio.h>

int main(void) {
    int count = 0;
    double sum = 0, number;
    while (scanf("%lf", &number) == 1) {
        count++
        sum += number;
    }
    if (count == 0) puts("no numbers");
    else printf("count: %d\nsum: %g\nmean: %g\n", count, sum, sum / count);
}
