#include "top/terminal.h"

#include <curses.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/shorten.h"
#include "common/units.h"

// This comes last, since it makes a macro of each capability's name.
#include <term.h>
#undef columns
#undef lines

// An escape that nothing follows within this time is the key itself.
enum { ESCAPE_DELAY_MS = 50 };

static struct {
    SCREEN *screen; // NULL unless entered
    struct termios modes;
    char farewell[256]; // what endwin would send, for a signal handler
    size_t farewell_bytes;
} self;

// A type without a description is taken for an xterm; see terminal_enter.
static bool can_move_cursor(void) {
    const char *type = getenv("TERM");
    int error;
    if (setupterm(type, STDOUT_FILENO, &error) != OK)
        return !type || strcmp(type, "dumb") != 0;
    bool can_move = tigetstr("cup") != NULL;
    del_curterm(cur_term);
    return can_move;
}

bool terminal_is_usable(void) {
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && can_move_cursor();
}

static void on_fatal_signal(int number) {
    // After Ctrl-Z the terminal is the shell's, and has been put back already.
    pid_t owner = tcgetpgrp(STDOUT_FILENO);
    if (self.farewell_bytes > 0 && (owner < 0 || owner == getpgrp())) {
        tcsetattr(STDOUT_FILENO, TCSANOW, &self.modes);
        ssize_t written = write(STDOUT_FILENO, self.farewell, self.farewell_bytes);
        (void)written;
    }
    raise(number);
}

static bool is_fatal(int number) {
    static const int harmless[] = {SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (number == harmless[i])
            return false;
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL;
}

static void catch_fatal_signals(void) {
    struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = (int)SA_RESETHAND};
    for (int number = 1; number <= SIGRTMAX; number++)
        if (is_fatal(number))
            sigaction(number, &action, NULL);
}

// ncurses would believe these variables rather than the terminal, even after a resize.
static void forget_exported_size(void) {
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0 || size.ws_col == 0)
        return;
    unsetenv("LINES");
    unsetenv("COLUMNS");
}

static void prepare_farewell(void) {
    static const char *const capabilities[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    for (size_t i = 0; i < COUNT_OF(capabilities); i++) {
        const char *code = tigetstr(capabilities[i]);
        size_t length = code ? strcspn(code, "$") : 0; // which starts a delay
        if (length == 0 || length > sizeof self.farewell - self.farewell_bytes)
            continue;
        memcpy(self.farewell + self.farewell_bytes, code, length);
        self.farewell_bytes += length;
    }
}

void terminal_enter(void) {
    tcgetattr(STDOUT_FILENO, &self.modes);
    catch_fatal_signals(); // first, so that ncurses handles only Ctrl-Z and resizing
    forget_exported_size();
    // A server often lacks the description of a newer terminal, all of which understand xterm's.
    self.screen = newterm(NULL, stdout, stdin);
    if (!self.screen)
        self.screen = newterm("xterm", stdout, stdin);
    if (!self.screen)
        fail("there is no terminfo description of this terminal; install one (Debian's package is "
             "ncurses-base), or pass --once");
    prepare_farewell();
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
}

void terminal_leave(void) {
    if (!self.screen)
        return;
    endwin();
    self.farewell_bytes = 0;
    self.screen = NULL;
}

struct page terminal_page(void) {
    return (struct page){
        .columns = (uint32_t)COLS, .rows = (uint32_t)LINES, .is_interactive = true};
}

void terminal_show(const struct page *page) {
    static const attr_t attributes[] = {[STYLE_PLAIN] = A_NORMAL,
                                        [STYLE_STRONG] = A_BOLD,
                                        [STYLE_HEAD] = A_BOLD | A_UNDERLINE,
                                        [STYLE_CURSOR] = A_REVERSE};
    erase();
    for (uint32_t i = 0; i < page->lines.count; i++) {
        const struct line *line = &page->lines.items[i];
        attr_set(attributes[line->style], 0, NULL);
        mvaddstr((int)i, 0, line->text);
        for (size_t at = columns_of(line->text); line->style >= STYLE_HEAD && at < page->columns;
             at++)
            addch(' ');
    }
    // The profiled program may print on this terminal too. Were only the changes sent, digits would
    // land in the wrong rows from then on.
    mvcur(-1, -1, 0, 0);
    fflush(stdout); // which mvcur writes to, unlike refresh
    redrawwin(stdscr);
    refresh();
}

int terminal_read_key(uint64_t most_ns) {
    int key = getch();
    if (key != ERR)
        return key;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    poll(&input, 1, (int)((most_ns + MILLISECOND_NS - 1) / MILLISECOND_NS));
    if (input.revents & (POLLHUP | POLLERR | POLLNVAL))
        return TERMINAL_GONE;
    key = getch();
    return key == ERR ? TERMINAL_NO_KEY : key;
}
