#include "terminal.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

#include "../console.h"

#define ESCAPE_DELAY_MS 25
#define MOST_BACKLOG (64 * 1024)
#define PATIENCE_NS 500000000

static const int fatal_signals[] = {SIGHUP,    SIGINT,  SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGBUS,
                                    SIGFPE,    SIGSEGV, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU, SIGXFSZ,
                                    SIGVTALRM, SIGPROF, SIGIO,   SIGPWR,  SIGSYS};

// What a signal handler needs is prepared ahead, since it may not call curses.
static struct {
    SCREEN *screen;
    FILE *frames; // Curses writes here, since a stalled terminal would block it, and the run.
    struct termios shell_modes;
    char restore_codes[256];
    size_t restore_codes_length;
    volatile sig_atomic_t entered;
} terminal;

static void restore_and_die(int number) {
    if (terminal.entered) {
        tcsetattr(STDIN_FILENO, TCSANOW, &terminal.shell_modes);
        if (poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, 0) > 0)
            (void)!write(STDOUT_FILENO, terminal.restore_codes, terminal.restore_codes_length);
    }
    raise(number);
}

static void replace_fatal_handlers(void (*old_handler)(int), void (*new_handler)(int)) {
    struct sigaction action = {.sa_handler = new_handler, .sa_flags = SA_RESETHAND | SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        struct sigaction present;
        if (sigaction(fatal_signals[i], NULL, &present) == 0 && present.sa_handler == old_handler)
            sigaction(fatal_signals[i], &action, NULL);
    }
}

// Without a stack of its own, the handler could not run after a stack overflow.
static void provide_signal_stack(void) {
    static char memory[64 * 1024];
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && (present.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof(memory)}, NULL);
}

static int add_to_restore_codes(int byte) {
    if (terminal.restore_codes_length < sizeof(terminal.restore_codes))
        terminal.restore_codes[terminal.restore_codes_length++] = (char)byte;
    return byte;
}

static void prepare_restore_codes(void) {
    static const char *const capabilities[] = {"sgr0", "rmkx", "cnorm", "rmcup"};
    terminal.restore_codes_length = 0;
    for (size_t i = 0; i < COUNT_OF(capabilities); i++) {
        const char *sequence = tigetstr(capabilities[i]);
        if (sequence)
            tputs(sequence, 1, add_to_restore_codes);
    }
}

// A terminal that is not the controlling one has no job control, and so no background.
static bool in_foreground(void) {
    pid_t group = tcgetpgrp(STDIN_FILENO);
    return group < 0 || group == getpgrp();
}

// Curses would install handlers of its own for signals that belong to the caller.
static SCREEN *new_screen(FILE *output) {
    static const int kept[] = {SIGINT, SIGTERM, SIGTSTP, SIGWINCH};
    struct sigaction actions[COUNT_OF(kept)];
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        sigaction(kept[i], NULL, &actions[i]);
    SCREEN *screen = newterm(NULL, output, stdin);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        sigaction(kept[i], &actions[i], NULL);
    return screen;
}

static FILE *open_frames(void) {
    int fd = memfd_create("ebprof-view", MFD_CLOEXEC);
    FILE *frames = fd < 0 ? NULL : fdopen(fd, "w");
    if (fd >= 0 && !frames)
        close(fd);
    return frames;
}

static void drop_frames(void) {
    fflush(terminal.frames);
    (void)!ftruncate(fileno(terminal.frames), 0);
    lseek(fileno(terminal.frames), 0, SEEK_SET);
}

static void send_frames(void) {
    char bytes[16 * 1024];
    int fd = fileno(terminal.frames);
    fflush(terminal.frames);
    ssize_t size;
    for (off_t at = 0; (size = pread(fd, bytes, sizeof(bytes), at)) > 0; at += size)
        outlet_write(console_outlet(STDOUT_FILENO), bytes, (size_t)size);
    drop_frames();
}

// meta() keeps the top bit of input, but also sends a change to the Alt key that nothing undoes.
// So all output so far is dropped, and the first refresh starts the screen anew.
static void configure_curses(void) {
    noecho();
    nodelay(stdscr, true);
    meta(stdscr, true);
    typeahead(-1);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    endwin();
    drop_frames();
}

// Keys arrive at once and unechoed, Ctrl-C and Ctrl-Z still signal, and Ctrl-S freezes nothing.
static void set_modes(void) {
    struct termios modes = terminal.shell_modes;
    modes.c_lflag = (modes.c_lflag & ~(tcflag_t)(ICANON | ECHO | ECHONL)) | ISIG;
    modes.c_iflag &= ~(tcflag_t)(IXON | ICRNL | INLCR | IGNCR);
    modes.c_oflag &= ~(tcflag_t)OPOST;
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
}

bool terminal_open(void) {
    if (!isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, &terminal.shell_modes) != 0 ||
        !in_foreground())
        return false;
    setlocale(LC_CTYPE, "");
    terminal.frames = open_frames();
    terminal.screen = terminal.frames ? new_screen(terminal.frames) : NULL;
    if (!terminal.screen || !tigetstr("cup") || !tigetstr("clear")) {
        terminal_close();
        return false;
    }
    configure_curses();
    prepare_restore_codes();
    provide_signal_stack();
    replace_fatal_handlers(SIG_DFL, restore_and_die);
    terminal_enter();
    return true;
}

void terminal_close(void) {
    terminal_leave();
    replace_fatal_handlers(restore_and_die, SIG_DFL);
    if (terminal.screen)
        delscreen(terminal.screen);
    if (terminal.frames)
        fclose(terminal.frames);
    terminal.screen = NULL;
    terminal.frames = NULL;
    setlocale(LC_CTYPE, "C");
}

void terminal_leave(void) {
    if (!terminal.entered)
        return;
    endwin();
    send_frames();
    outlet_drain(console_outlet(STDOUT_FILENO), PATIENCE_NS);
    if (in_foreground())
        tcsetattr(STDIN_FILENO, TCSANOW, &terminal.shell_modes);
    terminal.entered = false;
}

bool terminal_enter(void) {
    terminal.entered = in_foreground();
    if (terminal.entered) {
        set_modes();
        keypad(stdscr, true);
        terminal_fit();
    }
    return terminal.entered;
}

void terminal_fit(void) {
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);
    clearok(curscr, true);
}

void terminal_show(void) {
    if (outlet_backlog(console_outlet(STDOUT_FILENO)) > MOST_BACKLOG) {
        wnoutrefresh(stdscr); // Or reading a key would draw the frame.
        return;
    }
    refresh();
    send_frames();
}

int terminal_read_key(void) {
    int key;
    while ((key = getch()) == '\033') {
        int next = getch();
        if (next != '[' && next != 'O') {
            if (next != ERR)
                ungetch(next);
            break;
        }
        // Such a sequence ends with its first byte from '@' on.
        while ((next = getch()) != ERR && next < '@')
            continue;
    }
    return key;
}

bool terminal_has_gone(void) {
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    return poll(&input, 1, 0) > 0 && (input.revents & (POLLHUP | POLLERR | POLLNVAL));
}
