/* Calls a driver, and then ends in the way that its argument names. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int cuInit(unsigned flags);
int cuDriverGetVersion(int* version);

static void (*previous_handler)(int);

static void chain(int number) {
  if (previous_handler != SIG_DFL) return previous_handler(number);
  signal(number, SIG_DFL);
  raise(number);
}

/* The program's own file gets the number that the trace's descriptor had. */
static void close_all_and_write_a_file(void) {
  for (int descriptor = 3; descriptor < 100; ++descriptor) close(descriptor);
  FILE* file = fopen("own.csv", "w+");
  fputs("1,\n2,\n3,\n", file);
  fflush(file);
}

int main(int count, char** words) {
  const char* ending = words[count - 1];
  cuInit(0);
  if (strcmp(ending, "failed exec") == 0) execl("/no/such/program", "program", NULL);
  if (strcmp(ending, "closed descriptors") == 0) close_all_and_write_a_file();
  int version = 0;
  cuDriverGetVersion(&version);

  if (strcmp(ending, "_exit") == 0) _exit(3);
  if (strcmp(ending, "quick_exit") == 0) quick_exit(3);
  if (strcmp(ending, "abort") == 0) abort();
  if (strcmp(ending, "execl") == 0) execl("/bin/sh", "sh", "-c", "exit $0", "4", NULL);
  if (strcmp(ending, "execlp") == 0) execlp("sh", "sh", "-c", "exit $0", "4", NULL);
  if (strcmp(ending, "chained handler") == 0) {
    previous_handler = signal(SIGTERM, chain);
    raise(SIGTERM);
  }
  struct sigaction action;
  sigaction(SIGHUP, NULL, &action);
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}
