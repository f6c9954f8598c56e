/* Writes the program's stack to the file VERIS_SAMPLES, a hundred times in each second of its CPU time. */
#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

static int samples;

static void sample(int unused) {
    void *stack[32] = {0};
    backtrace(stack, 32);
    if (write(samples, stack, sizeof stack) < 0) signal(SIGPROF, SIG_IGN);
}

__attribute__((constructor)) static void start_sampling(void) {
    struct itimerval every = {{0, 10000}, {0, 10000}};
    struct sigaction action = {0};
    void *first;
    backtrace(&first, 1); /* its first call allocates, which a handler must not */
    samples = open(getenv("VERIS_SAMPLES"), O_WRONLY | O_APPEND);
    action.sa_handler = sample;
    action.sa_flags = SA_RESTART;
    sigaction(SIGPROF, &action, 0);
    setitimer(ITIMER_PROF, &every, 0);
}
