// A clang-tidy plugin. Version 19 runs every check over the system headers too, and then drops what it finds
// there. That is most of its time, so this limits the walk to the project's own declarations.
#include <vector>

#include <clang-tidy/ClangTidyCheck.h>
#include <clang-tidy/ClangTidyModule.h>
#include <clang-tidy/ClangTidyModuleRegistry.h>

namespace {

using clang::ast_matchers::MatchFinder;
namespace tidy = clang::tidy;

class SkipSystemHeaders : public tidy::ClangTidyCheck {
 public:
  using ClangTidyCheck::ClangTidyCheck;

  // The root is matched before its children are walked.
  void registerMatchers(MatchFinder* finder) override {
    finder->addMatcher(clang::ast_matchers::translationUnitDecl(), this);
  }

  void check(const MatchFinder::MatchResult& match) override {
    std::vector<clang::Decl*> own;
    for (clang::Decl* declaration : match.Context->getTranslationUnitDecl()->decls()) {
      if (!match.SourceManager->isInSystemHeader(declaration->getLocation())) own.push_back(declaration);
    }
    match.Context->setTraversalScope(own);
  }
};

class Module : public tidy::ClangTidyModule {
 public:
  void addCheckFactories(tidy::ClangTidyCheckFactories& factories) override {
    factories.registerCheck<SkipSystemHeaders>("headroom-skip-system-headers");
  }
};

const tidy::ClangTidyModuleRegistry::Add<Module> kRegistration("headroom", "Skips system headers.");

}  // namespace
