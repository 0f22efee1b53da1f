/* Lets a thread that reads have its calls to HDF5 made by the main one. */
#ifndef SB_ERRAND_H
#define SB_ERRAND_H

struct sb_errand {
    void (*work)(void *context);
    void *context;
};

/* From now on, this thread's errands go to `send`, which returns when they have been run. */
void sb_send_errands(void (*send)(void *receiver, struct sb_errand errand), void *receiver);

/* For the main thread, or one that has called sb_send_errands(). The errand may refuse. */
void sb_on_main_thread(struct sb_errand errand);

#endif
