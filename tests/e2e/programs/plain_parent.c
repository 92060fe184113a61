// plain_parent [exec] COMMAND...: runs the command as its child and waits for it, or becomes it.
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **words) {
    if (count > 2 && strcmp(words[1], "exec") == 0)
        return execv(words[2], words + 2);
    if (count > 1 && fork() == 0)
        return execv(words[1], words + 1);
    int status;
    return wait(&status) < 0 || status != 0;
}
