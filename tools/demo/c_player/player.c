// An example of the C interface, on POSIX: it carries one player of a game on this machine.
//
//   player --plan PLAN --listen 127.0.0.1:PORT --upstream 127.0.0.1:PORT

#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tightwire/tightwire.h>
#include <time.h>

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (int64_t)time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

static void send_packet(void* user, const void* packet, size_t size) {
  send(*(int*)user, packet, size, 0);
}

static int receive_packet(void* user, void* buffer, size_t capacity) {
  return (int)recv(*(int*)user, buffer, capacity, MSG_DONTWAIT);
}

static int open_socket(const char* text, int (*attach)(int, const struct sockaddr*, socklen_t)) {
  const char* colon = strrchr(text, ':');
  const struct sockaddr_in address = {.sin_family = AF_INET,
                                      .sin_port = htons((uint16_t)atoi(colon ? colon + 1 : text)),
                                      .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int handle = socket(AF_INET, SOCK_DGRAM, 0);
  return handle < 0 || attach(handle, (const struct sockaddr*)&address, sizeof address) ? -1
                                                                                        : handle;
}

static int fail(const char* cause) {
  puts(cause);
  return 2;
}

int main(int argc, char** argv) {
  static char plan[1 << 20], datagram[TIGHTWIRE_MAX_DATAGRAM];
  FILE* file = argc == 7 ? fopen(argv[2], "rb") : NULL;
  if (!file) return fail("usage: player --plan PLAN --listen ADDRESS --upstream ADDRESS");
  const size_t plan_size = fread(plan, 1, sizeof plan, file);
  fclose(file);

  int server = open_socket(argv[6], connect);
  const int game = open_socket(argv[4], bind);
  if (server < 0 || game < 0) return fail("cannot open a socket");
  const struct TightwireSocket calls = {&server, send_packet, receive_packet};
  struct TightwireClient* client = NULL;
  const int status = tightwire_open(&client, &calls, plan, plan_size);
  if (status != TIGHTWIRE_OK) return fail(tightwire_describe(status));

  struct sockaddr_in player = {0};
  socklen_t player_size = sizeof player;
  struct pollfd both[] = {{game, POLLIN, 0}, {server, POLLIN, 0}};
  while (poll(both, 2, tightwire_patience(client, now())) >= 0) {
    ssize_t size = recvfrom(game, datagram, sizeof datagram, MSG_DONTWAIT,
                            (struct sockaddr*)&player, &player_size);
    if (size >= 0) tightwire_send(client, datagram, (size_t)size, now());
    while ((size = tightwire_receive(client, datagram, sizeof datagram, now())) >= 0)
      sendto(game, datagram, (size_t)size, 0, (struct sockaddr*)&player, player_size);
  }
  tightwire_close(client);
  return 0;
}
