// Saves the lines and inlined calls of Go's code in the log when its file is gone or has changed.
// Go keeps them in memory, so that costs little. Only the addresses of logged frames are written.
#ifndef RECORDER_MODULES_IMAGE_LINES_H
#define RECORDER_MODULES_IMAGE_LINES_H

#include "recorder/modules/image.h"

// A frame at this address has been logged.
void image_lines_note_frame(struct image *image, uintptr_t address);

// Logs the lines of the frames that have been noted.
void image_lines_write(const struct image *image);

void image_lines_forget_frames(struct image *image);

#endif
