/* Stands before a schema in C or C++, and switches its changes on. schemata.py describes a sweep.
   It declares no name of the system's, as a solution may use those for its own variables. */
#include <stdlib.h>
#ifdef __cplusplus
/* A cast that keeps the type, which both arms of a switch must share. */
template <class To, class T> static inline T veris_as(const T &value) { return value; }
template <class To> static inline long veris_as(const long &value) { return (To) 0.5 ? value : (long) (To) value; }
template <class To> static inline long long veris_as(const long long &value) { return veris_as<To>((long) value); }
template <class To> static inline double veris_as(const double &value) { return (To) 0.5 ? (To) value : value; }
template <class To> static inline long double veris_as(const long double &x) { return (To) 0.5 ? (To) x : x; }
#endif

static char *veris_switch(char *rest) {
    for (; *rest && *rest != ','; rest++) veris_on[strtol(rest, &rest, 10)] = 1;
    return rest;
}

#if defined __linux__ && defined __LP64__
#include <sys/syscall.h>
extern long veris_call(long, ...) __asm__("syscall");
extern int veris_fork(void) __asm__("fork");
#define VERIS_CALL(name, a, b, c, d) veris_call(SYS_##name, (long) (a), (long) (b), (long) (c), (long) (d))

static void veris_copy(long from, long to, long size) {
    char buffer[1 << 14];
    for (long got = 1; size > 0 && got > 0; size -= got) {
        got = VERIS_CALL(read, from, buffer, size < 1 << 14 ? size : 1 << 14, 0);
        if (got > 0) VERIS_CALL(write, to, buffer, got, 0);
    }
}

static void veris_sweep(char *sizes, char *trials) {
    long slack = strtol(sizes, &sizes, 10), first = strtol(sizes, &sizes, 10);
    while (*sizes) {
        long given = VERIS_CALL(memfd_create, "", 0, 0, 0), micros = first, most = 1L << 26;
        veris_copy(0, given, strtol(sizes, &sizes, 10));
        for (char *trial = trials; *trial; trial++) {
            long printed = VERIS_CALL(memfd_create, "", 0, 0, 0), usage[18];
            int status = 0;
            VERIS_CALL(lseek, given, 0, 0, 0);
            int child = veris_fork();
            if (!child) {
                long timer[4] = {0, 0, micros / 1000000, micros % 1000000}, limit[2] = {most, most};
                VERIS_CALL(dup3, given, 0, 0, 0);
                VERIS_CALL(dup3, printed, 1, 0, 0);
                VERIS_CALL(dup3, VERIS_CALL(openat, 0, "/dev/null", 1, 0), 2, 0, 0);
                VERIS_CALL(setitimer, 2 /* ITIMER_PROF */, timer, 0, 0);
                VERIS_CALL(prlimit64, 0, 1 /* RLIMIT_FSIZE */, limit, 0);
                veris_switch(trial);
                return;
            }
            if (child < 0 || VERIS_CALL(wait4, child, &status, 0, usage) < 0) _Exit(1);
            long took = (usage[0] + usage[2]) * 1000000 + usage[1] + usage[3];
            long size = status ? 0 : VERIS_CALL(lseek, printed, 0, 2, 0), head[3] = {status, took, size};
            VERIS_CALL(write, 1, head, sizeof head, 0);
            VERIS_CALL(lseek, printed, 0, 0, 0);
            veris_copy(printed, 1, size);
            VERIS_CALL(close, printed, 0, 0, 0);
            if (trial == trials) {
                if (status) break;
                micros = 2 * took + slack;
                most = 4 * size + 4096;
            }
            while (*trial != ',') trial++;
        }
        VERIS_CALL(close, given, 0, 0, 0);
    }
    _Exit(0);
}
#else
static void veris_sweep(char *sizes, char *trials) { _Exit(1); }
#endif

__attribute__((constructor(101))) static void veris_start(void) {
    char *sizes = getenv("VERIS_SWEEP"), *trials = getenv("VERIS_MUTANTS");
    if (sizes) veris_sweep(sizes, trials);
    else if (trials) veris_switch(trials);
}
