// The least that finds the faces of one photo with OpenCV. bench/first_detection.py builds it.
//
//   first_detection MODEL PHOTO

#include <cstdio>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/objdetect/face.hpp>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const cv::Mat photo = cv::imread(argv[2]);
  cv::Mat faces;
  cv::FaceDetectorYN::create(argv[1], "", photo.size(), 0.6F, 0.3F)->detect(photo, faces);
  std::printf("%d\n", faces.rows);
}
