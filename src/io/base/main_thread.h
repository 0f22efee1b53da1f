/* Lets a thread that reads have its calls to HDF5 made by the main one. */
#ifndef SB_MAIN_THREAD_H
#define SB_MAIN_THREAD_H

struct sb_main_thread_call {
    void (*work)(void *context);
    void *context;
};

/* Sends this thread's later calls to `send`, which returns when the main thread has made the call.
 */
void sb_route_main_thread_calls(void (*send)(void *receiver, struct sb_main_thread_call call),
                                void *receiver);

/* For the main thread, or one that has called sb_route_main_thread_calls(). The call may refuse. */
void sb_on_main_thread(struct sb_main_thread_call call);

#endif
