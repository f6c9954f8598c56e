/* The first process of a sandbox that serves a row of commands: keeper FOLDER... It has no more rights than they have,
   but they can neither signal a first process nor look into this one. After each command it ends all that is left, and
   says whether the sandbox is still as it was made, with these scratch folders. keeper.py is the other side. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#define SOCKET 2
static struct { long long stack, file_size; char text[1 << 16]; } request;
static struct { long long status, microseconds, peak, is_clean; } reply;
static char *words[1 << 16];
static int streams[3];

/* All that a command can leave behind, written out. */
static struct { size_t size; char bytes[1 << 16]; } state, first_state;
static const char *TABLES[] = {"/proc/sysvipc/shm", "/proc/sysvipc/sem", "/proc/sysvipc/msg", "/proc/net/dev",
                               "/proc/1/limits"};

static int note(const void *data, size_t size) {
    if (size > sizeof state.bytes - state.size) return state.size = sizeof state.bytes, 1;
    memcpy(state.bytes + state.size, data, size);
    state.size += size;
    return 0;
}

static int note_file(const char *path, const struct stat *file, int kind, struct FTW *place) {
    long long facts[] = {kind, file->st_ino, file->st_mode, file->st_gid, llistxattr(path, NULL, 0)};
    return note(path, strlen(path)) || note(facts, sizeof facts);
}

static void survey(char **folders) {
    char text[4096];
    cpu_set_t cores = {0};
    int share[] = {getpriority(PRIO_PROCESS, 0), sched_getscheduler(0), sched_getaffinity(0, sizeof cores, &cores)};
    state.size = 0;
    note(share, sizeof share);
    note(&cores, sizeof cores);
    for (size_t at = 0; at < sizeof TABLES / sizeof *TABLES; at++) {
        int table = open(TABLES[at], O_RDONLY);
        ssize_t size = read(table, text, sizeof text);
        note(text, size < 0 ? 0 : size);
        close(table);
    }
    for (; *folders; folders++) nftw(*folders, note_file, 16, FTW_PHYS | FTW_MOUNT);
}

static void limit(int kind, long long soft) {
    struct rlimit both;
    getrlimit(kind, &both);
    both.rlim_cur = soft < 0 ? RLIM_INFINITY : (rlim_t)soft;
    setrlimit(kind, &both);
}

static void become_command(const sigset_t *blocked) {
    for (int number = 0; number < 3; number++) dup2(streams[number], number);
    sigprocmask(SIG_UNBLOCK, blocked, NULL);
    limit(RLIMIT_STACK, request.stack);
    limit(RLIMIT_FSIZE, request.file_size);
    execvp(words[0], words);
    int error = errno;
    dprintf(2, "keeper: failed to execute %s: %s\n", words[0], strerror(error));
    _exit(error == ENOENT ? 127 : 126);
}

static pid_t reap(int options, int *status) {
    struct rusage usage;
    pid_t pid = wait4(-1, status, options | __WALL, &usage);
    if (pid <= 0) return pid;
    reply.microseconds += (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000LL;
    reply.microseconds += usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
    if (usage.ru_maxrss > reply.peak) reply.peak = usage.ru_maxrss;
    return pid;
}

/* If the socket ends meanwhile, so does this process, and the kernel ends the others with it. */
static int await(pid_t command, int endings) {
    for (int status;;) {
        struct signalfd_siginfo ending;
        struct pollfd either[] = {{SOCKET, POLLIN}, {endings, POLLIN}};
        poll(either, 2, -1);
        if (either[0].revents || read(endings, &ending, sizeof ending) < 0) _exit(0);
        for (pid_t pid; (pid = reap(WNOHANG, &status)) > 0;)
            if (pid == command) return status;
    }
}

int main(int count, char **arguments) {
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGCHLD);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    int endings = signalfd(-1, &blocked, SFD_CLOEXEC), status;
    if (getpid() != 1 || endings < 0 || prctl(PR_SET_DUMPABLE, 0)) return 1;
    survey(arguments + 1);
    memcpy(first_state.bytes, state.bytes, first_state.size = state.size);
    if (state.size == sizeof state.bytes || write(SOCKET, "ready", 5) < 0) return 1;
    for (;;) {
        union { struct cmsghdr header; char room[CMSG_SPACE(sizeof streams)]; } control;
        struct iovec part = {&request, sizeof request};
        struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1, .msg_control = &control};
        message.msg_controllen = sizeof control;
        ssize_t size = recvmsg(SOCKET, &message, MSG_CMSG_CLOEXEC);
        if (size <= 0 || message.msg_flags & MSG_CTRUNC) return 0;
        memcpy(streams, CMSG_DATA(&control.header), sizeof streams);
        char **word = words;
        for (char *next = request.text; next < (char *)&request + size; next += strlen(next) + 1) *word++ = next;
        *word = NULL;

        pid_t command = fork();
        if (command < 0) return 1;
        if (!command) become_command(&blocked);
        for (int number = 0; number < 3; number++) close(streams[number]);
        memset(&reply, 0, sizeof reply);
        reply.status = await(command, endings);
        do kill(-1, SIGKILL);
        while (reap(0, &status) > 0);
        survey(arguments + 1);
        reply.is_clean = state.size == first_state.size && !memcmp(state.bytes, first_state.bytes, state.size);
        if (write(SOCKET, &reply, sizeof reply) < 0) return 1;
    }
}
