// Starting and stopping, as libprof.h describes them.
#ifndef API_CONTROL_H
#define API_CONTROL_H

int control_start(const char *options);
int control_stop(void);
int control_pause(void);
int control_resume(void);
int control_is_recording(void);

#endif
