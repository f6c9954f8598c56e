#include <stdio.h>

int main(void) {
    int count = 0;
    int sum = 0, number;
    while (scanf("%d", &number) == 1) {
        count++;
        sum += number;
    }
    if (count == 0) puts("no numbers");
    else printf("count: %d\nsum: %d\nmean: %d\n", count, sum, sum / count);
}
