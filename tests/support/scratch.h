#pragma once

#include <string>

namespace headroom::test {

// A folder that goes with this object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string path(const std::string& name = "") const { return folder_ + "/" + name; }
  std::string read(const std::string& name) const;

  // Both give the file's path.
  std::string write(const std::string& name, const std::string& content) const;
  std::string write_script(const std::string& name, const std::string& shell) const;

  // NAME.crt and NAME.key.
  void make_authority(const std::string& name) const;
  void make_certificate(const std::string& name, const std::string& authority, const std::string& subject,
                        const std::string& extension) const;

 private:
  std::string folder_;
};

// Paths in the checkout and in the build folder, found from the running program.
std::string project_path(const std::string& name);
std::string built_program(const std::string& name);

}  // namespace headroom::test
