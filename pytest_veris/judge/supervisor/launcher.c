/* Starts programs for a supervisor, as its children. A program's peak memory begins at the size of the process that
   started it, and this one is some 9 MiB smaller than Python. launcher.py is the other side. */
#define _GNU_SOURCE
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

static struct { long long stack, file_size, arguments, variables, bytes; } request;
static struct { int pid, error; } reply;
static int streams[3];
static char **words; /* the folder, the program, the arguments, NULL, the variables, NULL */
static char child_stack[1 << 16] __attribute__((aligned(64)));

static int limit(int kind, long long soft) {
    struct rlimit both;
    getrlimit(kind, &both);
    both.rlim_cur = soft < 0 ? RLIM_INFINITY : (rlim_t)soft;
    return setrlimit(kind, &both);
}

static int become_program(void *unused) {
    for (int number = 0; number < 3; number++) dup2(streams[number], number);
    setpgid(0, 0);
    if (!limit(RLIMIT_STACK, request.stack) && !limit(RLIMIT_FSIZE, request.file_size) && !chdir(words[0]))
        execve(words[1], words + 2, words + 3 + request.arguments);
    reply.error = errno;
    _exit(127);
}

int main(void) {
    for (;;) {
        union { struct cmsghdr header; char room[CMSG_SPACE(sizeof streams)]; } control;
        struct iovec part = {&request, sizeof request};
        struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1, .msg_control = &control};
        message.msg_controllen = sizeof control;
        if (recvmsg(0, &message, MSG_WAITALL | MSG_CMSG_CLOEXEC) != sizeof request) return 0;
        memcpy(streams, CMSG_DATA(&control.header), sizeof streams);

        long long first_null = 2 + request.arguments, last_null = first_null + 1 + request.variables;
        char *text = malloc(request.bytes), *next = text;
        words = calloc(last_null + 1, sizeof *words);
        if (!text || !words || recv(0, text, request.bytes, MSG_WAITALL) != request.bytes) return 1;
        for (long long at = 0; at < last_null; at++)
            if (at != first_null) next += strlen(words[at] = next) + 1;

        reply.error = 0;
        int flags = CLONE_VM | CLONE_VFORK | CLONE_PARENT | SIGCHLD;
        reply.pid = clone(become_program, child_stack + sizeof child_stack, flags, NULL);
        if (reply.pid < 0) reply.error = errno;
        for (int number = 0; number < 3; number++) close(streams[number]);
        free(text);
        free(words);
        if (write(0, &reply, sizeof reply) != sizeof reply) return 1;
    }
}
