#include "disk_cache.h"

#include <kukri/util/files.h>

#include <gmock/gmock.h>

#include <future>

#include "support/temporary_folder.h"

namespace kukri::test::disk_cache_test {
namespace {

namespace fs = std::filesystem;
using namespace library::internal;

using Cache = InTemporaryFolder;

TEST_F(Cache, AnotherProcessFindsAnEntry) {
  const std::string value("a\0b", 3);
  DiskCache(folder / "new", 1000).store("key", value);
  EXPECT_EQ(DiskCache(folder / "new", 1000).load("key"), value);
  EXPECT_EQ(DiskCache(folder / "new", 1000).load("other"), std::nullopt);
  EXPECT_EQ(fs::status(folder / "new").permissions(), fs::perms::owner_all);
}

TEST_F(Cache, DamagedEntriesAreMisses) {
  DiskCache cache(folder, 1000);
  cache.store("key", "a kernel");
  const fs::path path = *fs::directory_iterator(folder);
  const std::string whole = util::read_file(path);
  for (const std::string& damaged :
       {std::string(), whole.substr(0, 9), whole.substr(0, whole.size() - 1), whole + "x"}) {
    util::write_file(path, damaged);
    EXPECT_EQ(cache.load("key"), std::nullopt);
  }
  cache.store("key", "a kernel");
  EXPECT_EQ(cache.load("key"), "a kernel");
}

TEST_F(Cache, DropsWhatWasUsedLongestAgoAndNothingForeign) {
  util::write_file(folder / "notes.txt", std::string(5000, 'n'));
  DiskCache cache(folder, 1000);
  cache.store("first", std::string(400, '1'));
  cache.store("second", std::string(400, '2'));
  for (const fs::path& file : fs::directory_iterator(folder))
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  ASSERT_TRUE(cache.load("first"));
  cache.store("third", std::string(400, '3'));
  EXPECT_TRUE(cache.load("first"));
  EXPECT_FALSE(cache.load("second"));
  EXPECT_TRUE(cache.load("third"));
  EXPECT_TRUE(fs::exists(folder / "notes.txt"));
}

TEST_F(Cache, AClaimHoldsUpOnlyThoseForTheSameKey) {
  const DiskCache cache(folder, 1000);
  std::future<void> rival;
  {
    const DiskCache::Claim claim(cache, "key");
    const DiskCache::Claim unrelated(cache, "other");
    rival = std::async(std::launch::async, [&] { const DiskCache::Claim second(DiskCache(folder, 1000), "key"); });
    EXPECT_EQ(rival.wait_for(std::chrono::milliseconds(200)), std::future_status::timeout);
  }
  rival.get();
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST_F(Cache, WantsOnlyWhatItLacksAndCanKeep) {
  DiskCache cache(folder, 1000);
  cache.store("key", "a kernel");
  EXPECT_FALSE(cache.wants("key"));
  EXPECT_TRUE(cache.wants("other"));
  util::write_file(folder / "file", "");
  EXPECT_FALSE(DiskCache(folder / "file" / "cache", 1000).wants("other"));
}

TEST_F(Cache, WarnsOnceIfItCannotWrite) {
  util::write_file(folder / "file", "");
  DiskCache cache(folder / "file" / "cache", 1000);
  testing::internal::CaptureStderr();
  cache.store("first", "1");
  cache.store("second", "2");
  const std::string warnings = testing::internal::GetCapturedStderr();
  EXPECT_THAT(warnings, testing::HasSubstr("KUKRI_CACHE_DIR"));
  EXPECT_EQ(std::ranges::count(warnings, '\n'), 1);
}

}  // namespace
}  // namespace kukri::test::disk_cache_test
