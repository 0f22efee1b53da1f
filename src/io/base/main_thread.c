#include "src/io/base/main_thread.h"

static _Thread_local struct {
    void (*send)(void *receiver, struct sb_main_thread_call call);
    void *receiver;
} route;

void sb_route_main_thread_calls(void (*send)(void *receiver, struct sb_main_thread_call call),
                                void *receiver)
{
    route.send = send;
    route.receiver = receiver;
}

void sb_on_main_thread(struct sb_main_thread_call call)
{
    if (route.send)
        route.send(route.receiver, call);
    else
        call.work(call.context);
}
