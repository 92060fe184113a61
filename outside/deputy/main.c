// The deputy as a program; see deputy_words.h. Its standard input is the recorder's socket.
#include <libprof/version.h>
#include <string.h>
#include <unistd.h>

#include "outside/deputy_words.h"
#include "outside/order.h"
#include "tools/base/message.h"

int main(int count, char **arguments) {
    message_program = "prof-run";
    struct briefing briefing;
    if (count != 2 || strcmp(arguments[1], LIBPROF_VERSION) != 0 ||
        recv(STDIN_FILENO, &briefing, sizeof briefing, MSG_TRUNC) != sizeof briefing)
        fail(DEPUTY_NAME " works only for a prof-run of version " LIBPROF_VERSION
                         "; build and install both architectures again");
    struct outside_order order = {.run = briefing.run,
                                  .environment = environ,
                                  .pids = &(pid_t){(pid_t)briefing.first_pid},
                                  .is_beside_preload = briefing.is_beside_preload,
                                  .is_quiet = true,
                                  .is_deputy = true,
                                  .control = STDIN_FILENO};
    return outside_record(&order) ? 0 : STATUS_FAILED;
}
