/* splitbox-resident FOLDER: the program, but it stays to take one command line after another, so
 * that thousands of short runs need MPI and CUDA to start only once.
 *
 * Each rank waits for a byte from the pipe FOLDER/bell. FOLDER/request then has a working directory
 * and the arguments, each ended by a NUL. The run prints to FOLDER/output and FOLDER/errors, and
 * the first rank then prints the exit status. The linker puts the functions below in place of the
 * real ones. */
#include <fcntl.h>
#include <hdf5.h>
#include <mpi.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/error.h"

enum { MOST_WORDS = 4096 };

static jmp_buf after_command;
static int status;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */
int __real_main(int argc, char **argv);
int __real_MPI_Init_thread(int *argc, char ***argv, int required, int *provided);
int __real_MPI_Finalize(void);
int __wrap_main(int argc, char **argv);
int __wrap_MPI_Init_thread(const int *argc, char ***argv, int required, int *provided);
int __wrap_MPI_Finalize(void);
SB_NORETURN void __wrap_exit(int code);

int __wrap_MPI_Init_thread(const int *argc, char ***argv, int required, int *provided)
{
    (void)argc, (void)argv;
    *provided = required;
    return MPI_SUCCESS;
}

int __wrap_MPI_Finalize(void)
{
    return MPI_SUCCESS;
}

void __wrap_exit(int code)
{
    status = code;
    longjmp(after_command, 1);
}

/* The working directory takes the place of the program's name. */
static void run_words(int count, char **words)
{
    if (count == 0 || chdir(words[0]) != 0)
        abort();
    if (setjmp(after_command) == 0)
        status = __real_main(count, words);
    H5close(); /* A refusal leaves files open. */
    fflush(stdout);
}

static void redirect(int descriptor, int folder, const char *name)
{
    int file = openat(folder, name, O_WRONLY | O_APPEND);
    dup2(file, descriptor);
    close(file);
}

static void serve(int folder)
{
    FILE *request = fdopen(openat(folder, "request", O_RDONLY), "r");
    char *words[MOST_WORDS] = {NULL};
    int count = 0;
    while (count < MOST_WORDS - 1 && getdelim(&words[count], &(size_t){0}, '\0', request) > 0)
        count++;
    fclose(request);
    free(words[count]);
    words[count] = NULL;

    redirect(STDOUT_FILENO, folder, "output");
    redirect(STDERR_FILENO, folder, "errors");
    run_words(count, words);
    while (count > 0)
        free(words[--count]);
}

int __wrap_main(int argc, char **argv)
{
    int provided = 0, rank = 0, folder = open(argv[argc - 1], O_RDONLY | O_DIRECTORY);
    __real_MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int bell = openat(folder, "bell", O_RDONLY | O_NONBLOCK), answers = dup(STDOUT_FILENO);
    fcntl(bell, F_SETFL, 0);
    while (read(bell, &(char){0}, 1) == 1) {
        serve(folder);
        /* Ranks that disagree give a status that no test expects. */
        int ends[] = {status, -status};
        MPI_Allreduce(MPI_IN_PLACE, ends, 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        if (rank == 0)
            dprintf(answers, "%d\n", ends[0] == -ends[1] ? status : -1);
    }
    return __real_MPI_Finalize();
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */
