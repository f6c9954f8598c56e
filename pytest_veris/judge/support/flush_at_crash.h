/* Part of every debug build: what the program has printed is written out before a sanitizer ends it.
   It includes nothing and names the libraries' symbols itself, so that it cannot change what the source means. */
#if defined(__linux__) && !defined(VERIS_FLUSH_AT_CRASH)
#define VERIS_FLUSH_AT_CRASH
#pragma GCC system_header
#ifdef __cplusplus
extern "C" {
#endif
int veris_fflush(void *) __asm__("fflush");
void veris_at_death(void (*)(void)) __asm__("__sanitizer_set_death_callback") __attribute__((weak));
#ifdef __cplusplus
extern void *veris_cout __asm__("_ZSt4cout") __attribute__((weak));
void *veris_flush_stream(void *) __asm__("_ZNSo5flushEv") __attribute__((weak));
#endif

/* GCC's second sanitizer has its own library, which calls this. */
__attribute__((weak, no_sanitize("address", "undefined"))) void __ubsan_on_report(void) {
#ifdef __cplusplus
    if (&veris_cout && veris_flush_stream && veris_cout) veris_flush_stream(&veris_cout);
#endif
    veris_fflush(0);
}

__attribute__((constructor)) static void veris_flush_at_crash(void) {
    if (veris_at_death) veris_at_death(__ubsan_on_report);
}
#ifdef __cplusplus
}
#endif
#endif
