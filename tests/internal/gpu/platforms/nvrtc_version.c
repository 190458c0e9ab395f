// An NVRTC of one version. Its other functions are those of the emulator, which it is linked with.
int nvrtcVersion(int *major, int *minor);

int nvrtcVersion(int *major, int *minor) {
  *major = MAJOR;
  *minor = 0;
  return 0;
}
