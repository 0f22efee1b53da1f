#include "src/io/errand.h"

static _Thread_local struct {
    void (*send)(void *receiver, struct sb_errand errand);
    void *receiver;
} route;

void sb_send_errands(void (*send)(void *receiver, struct sb_errand errand), void *receiver)
{
    route.send = send;
    route.receiver = receiver;
}

void sb_on_main_thread(struct sb_errand errand)
{
    if (route.send)
        route.send(route.receiver, errand);
    else
        errand.work(errand.context);
}
