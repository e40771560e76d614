#include "session/learnt_sites.h"

#include <string.h>

enum { MAX_LEARNT_SITES = 1024 };

bool learnt_sites_add(struct learnt_sites *sites, const struct target *target,
                      const struct control_event *event) {
    if (!target->space || sites->count == MAX_LEARNT_SITES)
        return false;
    struct run_address jump = {event->address - (uint64_t)event->return_site.distance};
    struct learnt_site site = {
        .request = {space_locate(target->space, (struct run_address){event->address}),
                    event->return_site, (uint32_t)event->detail},
        .jumper = space_locate(target->space, jump).object};
    site.pid = site.jumper == site.request.location.object ? 0 : target->pid;
    list_each (known, sites)
        if (memcmp(&known->request.key, &site.request.key, sizeof site.request.key) == 0)
            return false;
    return site.request.location.object && list_push(sites, site);
}

bool learnt_sites_prune(struct learnt_sites *sites, const struct targets *targets,
                        const struct object *object) {
    size_t count = sites->count, kept = 0;
    list_each (site, sites)
        if ((!site->pid || targets_find(targets, site->pid)) &&
            (!object || (site->jumper != object && site->request.location.object != object)))
            sites->items[kept++] = *site;
    sites->count = kept;
    return kept != count;
}
