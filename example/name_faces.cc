// Enrols one portrait, and then names the faces in a photo.

#include <mien/mien.h>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 5) throw mien::Error("usage: name_faces GALLERY NAME PORTRAIT PHOTO");
  mien::Gallery gallery = mien::Gallery::open_or_create(argv[1]);
  gallery.enroll({argv[2], mien::Picture::from_file(argv[3])});
  for (const mien::Face& face : gallery.identify(mien::Picture::from_file(argv[4]))) {
    std::cout << (face.identity ? face.identity->name : "unknown") << " at " << face.box.x << '\n';
  }
} catch (const mien::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
