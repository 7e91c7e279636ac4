#include "base/passwords.h"

#include <gtest/gtest.h>

namespace mien {
namespace {

TEST(Passwords, AreHiddenWhereverCamerasTakeThem) {
  const std::pair<const char*, const char*> cases[] = {
      {"rtsp://admin:hunter2@door:554/live", "rtsp://admin:***@door:554/live"},
      {"rtsp://admin:p@ss/w: rd@door/live", "rtsp://admin:***@door/live"},
      {"https://hunter2@door/live", "https://***@door/live"},
      {"http://door/v.cgi?user=ada&pwd=hunter2&rate=5", "http://door/v.cgi?user=ada&pwd=***&rate=5"},
      {"rtsp://door/user=ada_password=hunter2&channel=1", "rtsp://door/user=ada_password=***&channel=1"},
      {"srt://door:9000?passphrase=hunter2", "srt://door:9000?passphrase=***"},
      {"rtmp://door/live/hunter2", "rtmp://door/live/***"},
      {"http://door/@ada/live", "http://door/@ada/live"},
      {"ada:me@home/key=1.mp4", "ada:me@home/key=1.mp4"}};
  for (const auto& [address, shown] : cases) EXPECT_EQ(hide_password(address), shown);
}

TEST(Passwords, AreHiddenInTheMessagesOfOtherPrograms) {
  EXPECT_EQ(hide_passwords_in("rtsp://a:b c@door: refused\nOpening http://a:d@door/1.ts failed",
                              "rtsp://a:b c@door"),
            "rtsp://a:***@door: refused\nOpening http://a:***@door/1.ts failed");
}

}  // namespace
}  // namespace mien
