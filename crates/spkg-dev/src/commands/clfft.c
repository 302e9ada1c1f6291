/* Transforms a signal with clFFT, and compares the result with the definition of the DFT. */
#define CL_TARGET_OPENCL_VERSION 120
#include <clFFT.h>
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { POINTS = 360 };

#define CHECK(call) check((call), #call)

static void check(int status, const char *call) {
    if (status != 0) {
        fprintf(stderr, "%s gave %d\n", call, status);
        exit(1);
    }
}

static void transform(cl_device_id device, const float complex *signal, float complex *spectrum) {
    size_t length = POINTS, bytes = POINTS * sizeof *signal;
    cl_int status;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    CHECK(status);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    CHECK(status);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, (void *)signal, &status);
    CHECK(status);

    clfftSetupData setup = {clfftVersionMajor, clfftVersionMinor, clfftVersionPatch, 0};
    clfftPlanHandle plan;
    CHECK(clfftSetup(&setup));
    CHECK(clfftCreateDefaultPlan(&plan, context, CLFFT_1D, &length));
    CHECK(clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &queue, 0, NULL, NULL, &buffer, NULL, NULL));
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, spectrum, 0, NULL, NULL));
    CHECK(clfftTeardown());
}

int main(void) {
    cl_platform_id platform;
    cl_device_id device;
    char name[256];
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));

    float complex signal[POINTS], spectrum[POINTS];
    for (int n = 0; n < POINTS; n++)
        signal[n] = (drand48() - 0.5) + I * (drand48() - 0.5);
    transform(device, signal, spectrum);

    double squared_error = 0, squared_size = 0;
    for (int k = 0; k < POINTS; k++) {
        double complex expected = 0;
        for (int n = 0; n < POINTS; n++)
            expected += signal[n] * cexp(-2 * I * M_PI * k * n / POINTS);
        squared_error += pow(cabs(spectrum[k] - expected), 2);
        squared_size += pow(cabs(expected), 2);
    }
    double error = sqrt(squared_error / squared_size);
    int correct = error < 1e-5;
    fprintf(correct ? stdout : stderr, "%d points on %s: relative error %.1e\n", POINTS, name, error);
    return !correct;
}
